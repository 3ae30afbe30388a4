"""Job files that come with wikisem. `wikisem run stone2011` finds them here by name."""
