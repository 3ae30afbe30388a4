"""The mathematics and the stored formats, with no scheduler in them."""

__version__ = "0.1.0"
