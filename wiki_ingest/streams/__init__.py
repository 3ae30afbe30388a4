"""From a range of a file, compressed or not, to the records that start in that range."""
