"""Counts in words."""


def number_of(count: int, noun: str, plural: str | None = None) -> str:
    """As in "1 pair" and "1,225 pairs"."""
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"
