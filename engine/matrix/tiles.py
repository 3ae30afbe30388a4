"""A tall dense matrix cut into tiles of 64 columns, as an array of shape (tiles, rows, 64).

A tile's row is four cache lines and fills the vector registers, and threads take a tile each.
"""

from collections.abc import Iterator

import numpy as np

from engine.threads import slices
from engine.work import Array

LANES = 64
_CACHE_LINE = 64
_BAND_ROWS = 4096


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


def bands_of(tiles: Array) -> Iterator[tuple[slice, Array]]:
    for span in slices(tiles.shape[1], _BAND_ROWS):
        yield span, band_of(tiles, span)


def put_band(tiles: Array, span: slice, band: Array) -> None:
    for number, tile in enumerate(tiles):
        piece = band[:, number * LANES : (number + 1) * LANES]
        tile[span, : piece.shape[1]] = piece
        tile[span, piece.shape[1] :] = 0


def gram(tiles: Array, precision: type = np.float32) -> Array:
    """Tᵀ T. Bands are multiplied at the given precision, and added in double."""
    total = np.zeros((len(tiles) * LANES,) * 2)
    for _, band in bands_of(tiles):
        band = band.astype(precision, copy=False)
        total += band.T @ band
    return total


def times(tiles: Array, matrix: Array) -> Array:
    """T M as an ordinary matrix."""
    product = np.empty((tiles.shape[1], matrix.shape[1]), np.float32)
    for span, band in bands_of(tiles):
        product[span] = band[:, : len(matrix)] @ matrix
    return product
