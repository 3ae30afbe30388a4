"""A tall dense matrix cut into tiles of 64 columns, as an array of shape (tiles, rows, 64).

A tile's row is four cache lines and fills the vector registers, and threads take a tile each.
"""

from collections.abc import Callable, Iterator

import numpy as np

from engine.threads import in_threads, library_threads, slices
from engine.work import Array, Value

LANES = 64
_CACHE_LINE = 64
_BAND_ROWS = 2048


def zero_tiles(rows: int, columns: int) -> Array:
    size = -(-columns // LANES) * rows * LANES
    memory = np.zeros(size + _CACHE_LINE, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[start : start + size].reshape(-(-columns // LANES), rows, LANES)


def aligned(tiles: Array) -> Array:
    """Tiles that have crossed a network may not start on a cache line, which slows every read."""
    if tiles.ctypes.data % _CACHE_LINE == 0 and tiles.flags.c_contiguous:
        return tiles
    copy = zero_tiles(tiles.shape[1], len(tiles) * LANES)
    copy[:] = tiles
    return copy


def band_of(tiles: Array, span: slice = slice(None)) -> Array:
    """Some rows as an ordinary matrix."""
    band = tiles[:, span].transpose(1, 0, 2)
    return band.reshape(len(band), len(tiles) * LANES)


def put_band(tiles: Array, span: slice, band: Array) -> None:
    for number, tile in enumerate(tiles):
        piece = band[:, number * LANES : (number + 1) * LANES]
        tile[span, : piece.shape[1]] = piece
        tile[span, piece.shape[1] :] = 0


def _for_bands(work: Callable[[slice], Value], tiles: Array) -> Iterator[Value]:
    """A thread takes a band through copying and BLAS, so that neither waits for the other."""
    with library_threads(1):
        yield from in_threads(work, slices(tiles.shape[1], _BAND_ROWS))


def gram(tiles: Array, precision: type = np.float32) -> Array:
    """Tᵀ T. Bands are multiplied at the given precision, and added in double."""

    def of_band(span: slice) -> Array:
        band: Array = band_of(tiles, span).astype(precision, copy=False)
        return band.T @ band

    return sum(_for_bands(of_band, tiles), np.zeros((len(tiles) * LANES,) * 2))


def times(tiles: Array, matrix: Array) -> Array:
    """T M as an ordinary matrix."""
    product = np.empty((tiles.shape[1], matrix.shape[1]), np.float32)
    list(_for_bands(lambda span: np.matmul(band_of(tiles, span), matrix, out=product[span]), tiles))
    return product


def multiply_in_place(tiles: Array, matrix: Array) -> None:
    list(_for_bands(lambda span: put_band(tiles, span, band_of(tiles, span) @ matrix), tiles))


def subtract_in_place(tiles: Array, scale: float, others: Array) -> None:
    def of_band(span: slice) -> None:
        tiles[:, span] -= np.float32(scale) * others[:, span]

    list(in_threads(of_band, slices(tiles.shape[1], 256)))
