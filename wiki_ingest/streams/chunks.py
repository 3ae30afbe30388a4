"""What every decompressor yields."""

from typing import NamedTuple


class Chunk(NamedTuple):
    """Plain bytes, and the offset in the file that they came from."""

    data: bytes
    offset: int
    packed: bool = True  # if so, `offset` says nothing of where in `data` a byte is


class Damage(NamedTuple):
    """A place where a file cannot be read."""

    problem: str
    offset: int
