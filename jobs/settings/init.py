from jobs.settings.common import Path, Settings


class Init(Settings):
    """Example: wikisem init job.toml"""

    positional = ("path",)

    path: Path = "job.toml"
    """The file to write. One that exists is never replaced."""
