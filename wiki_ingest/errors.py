"""The one error that this package asks users to act on."""


class DumpError(ValueError):
    """A message for the user: it names the file, the place and the next step."""
