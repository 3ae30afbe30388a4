"""The parts of the ingest step. They are apart from it so that a worker need not import its settings."""
