"""Installed as `pyspark_wikipedia`, the name under which Spark finds the `wikipedia` format unasked."""

from jobs.frames.wikipedia import Wikipedia as DefaultSource

__all__ = ["DefaultSource"]
