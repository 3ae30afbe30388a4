"""Finding a wiki's newest complete dump on a mirror, and fetching it into a cache."""
