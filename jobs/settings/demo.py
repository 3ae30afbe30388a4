from jobs.settings.common import Path, Scheduled


class Demo(Scheduled):
    """Example: wikisem demo --out wikisem-demo"""

    out: Path = "wikisem-demo"
    """Where the results go."""
