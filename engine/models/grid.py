"""Scoring each of some texts against each of some others, a tile at a time."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from engine.matrix.nearest import Nearest
from engine.models import model_named
from engine.models.embedding import Embedder, scores_by_dot
from engine.models.model import LocalModel
from engine.models.pairs import Pairs
from engine.models.space import Space
from engine.threads import slices, thread_budget
from engine.work import Array, InlineRunner, SummingRunner, Value, in_waves

_FEWEST_A_SIDE, _MOST_TEXTS_A_SIDE, _MOST_VECTORS_A_SIDE = 1024, 2048, 32_768
_NUMBERS_A_SIDE, _KEYS_A_SIDE, _NUMBERS_IN_MEMORY = 10_000_000, 1_000_000, 50_000_000
_TEXTS_TO_EMBED_AT_ONCE = 4096
_CACHED_SIDE, _ROWS_TO_TURN_AT_ONCE = 1024, 64
_FEWEST_IN_A_WAVE = 12

Side = Array | Sequence[str]
"""Some texts, or their vectors where a score is a dot product."""


@dataclass(frozen=True)
class _Tile:
    rows: slice
    columns: slice
    a: Side
    b: Side
    is_mirrored: bool
    """It stands for the tile across the diagonal too."""
    floors: tuple[Array, ...] = ()


def has_quick_grid(space: Space) -> bool:
    """Whether a grid takes less time than a list of its pairs."""
    model = model_named(space.recipe.model)
    return scores_by_dot(space) or (isinstance(model, LocalModel) and model.takes_crossed_pairs)


@dataclass(frozen=True)
class Grid:
    """`rows` and `columns` are the same texts, or have none in common. The texts have been prepared."""

    space: Space
    texts: Sequence[str]
    rows: slice
    columns: slice
    runner: SummingRunner

    @property
    def shape(self) -> tuple[int, int]:
        return _length(self.rows), _length(self.columns)

    @property
    def is_symmetric(self) -> bool:
        recipe = self.space.recipe
        return self.rows == self.columns and recipe.tversky_alpha == recipe.tversky_beta

    def scores(self) -> Array:
        """Rows × columns, with NaN where a text has no known word."""
        if scores_by_dot(self.space) and len(self.texts) <= _MOST_VECTORS_A_SIDE:
            with ExitStack() as stack:  # One product is quicker than copying its tiles into place.
                side, _ = self._vectors(stack)
                return _products(side(self.rows), side(self.columns))
        grid = np.empty(self.shape, np.float32)
        for rows, columns, is_mirrored, scores in self._map(_scores, _MOST_TEXTS_A_SIDE):
            grid[_within(rows, self.rows), _within(columns, self.columns)] = scores
            if is_mirrored:
                for band in slices(len(scores), _ROWS_TO_TURN_AT_ONCE):
                    grid[columns, rows][:, band] = scores[band].T
        return grid

    def nearest(self, top: int, report: Callable[[int], None] = lambda percent: None) -> Nearest:
        """Each row's best columns, but for its own. Memory grows with the texts, not with their pairs."""
        found = Nearest.empty(self.shape[0], top := min(top, self.shape[1]))
        most = _MOST_VECTORS_A_SIDE if scores_by_dot(self.space) else _MOST_TEXTS_A_SIDE
        tiles = self._map(partial(_nearest, top), min(most, max(256, _KEYS_A_SIDE // top)), found.floors)
        cells = 0
        for rows, columns, is_mirrored, keys in tiles:
            for texts, some in zip((rows, columns), keys, strict=False):
                found.merge(_within(texts, self.rows), some)
            cells += _length(rows) * _length(columns) * (1 + is_mirrored)
            report(100 * cells // (self.shape[0] * self.shape[1]))
        return found

    def _map(
        self, work: Callable[[Space, SummingRunner, _Tile], Value], most: int, floors: Array | None = None
    ) -> Iterator[tuple[slice, slice, bool, Value]]:
        space, model = self.space, model_named(self.space.recipe.model)
        with ExitStack() as stack:
            side: Callable[[slice], Side] = self.texts.__getitem__
            if scores_by_dot(space):
                side, dimensions = self._vectors(stack)
                most = min(most, _NUMBERS_A_SIDE // dimensions)
            elif isinstance(model, LocalModel):
                most = min(most, model.most_texts(space) // 2)

            def tile_at(rows: slice, columns: slice, is_mirrored: bool) -> _Tile:
                spans = [rows, columns][: 1 + is_mirrored]
                known = () if floors is None else tuple(floors[_within(span, self.rows)] for span in spans)
                return _Tile(rows, columns, side(rows), side(columns), is_mirrored, known)

            places = self._places(most)
            tiles = (tile_at(*place) for place in places)
            if len(places) > 1 and isinstance(model, LocalModel):
                stack.enter_context(threadpool_limits(1))  # The tiles have the threads.
                wave = max(_FEWEST_IN_A_WAVE, 2 * thread_budget())
                values = in_waves(self.runner, partial(work, space, InlineRunner()), tiles, wave)
            else:  # Each tile has all the workers, for its pass over the corpus.
                values = map(partial(work, space, self.runner), tiles)
            for place, value in zip(places, values, strict=True):
                yield *place, value

    def _places(self, most: int) -> list[tuple[slice, slice, bool]]:
        """They follow from the texts alone, so that no score depends on the number of workers."""
        size = min(most, max(_FEWEST_A_SIDE, -(-max(self.shape) // 4)))
        across, down = (
            [
                slice(whole.start + span.start, whole.start + span.stop)
                for span in slices(_length(whole), size)
            ]
            for whole in (self.columns, self.rows)
        )
        return [
            (rows, columns, self.is_symmetric and rows != columns)
            for rows in down
            for columns in across
            if not self.is_symmetric or rows.start <= columns.start
        ]

    def _vectors(self, stack: ExitStack) -> tuple[Callable[[slice], Array], int]:
        """Many texts' vectors wait in a file with no name, of which only the tiles at work are mapped."""
        pieces = (self.texts[span] for span in slices(len(self.texts), _TEXTS_TO_EMBED_AT_ONCE))
        embedded = in_waves(self.runner, Embedder(self.space).of_prepared, pieces, _FEWEST_IN_A_WAVE)
        first = next(embedded)
        dimensions = first.shape[1]
        if len(self.texts) * dimensions <= _NUMBERS_IN_MEMORY:
            return np.concatenate([first, *embedded]).__getitem__, dimensions
        file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        file.writelines(vectors.data for vectors in chain([first], embedded))
        file.flush()

        def mapped(span: slice) -> Array:
            shape = _length(span), dimensions
            return np.asarray(np.memmap(file, np.float32, "r", span.start * first[0].nbytes, shape))

        return mapped, dimensions


def _length(span: slice) -> int:
    return int(span.stop - span.start)


def _within(span: slice, whole: slice) -> slice:
    return slice(span.start - whole.start, span.stop - whole.start)


def _scores(space: Space, runner: SummingRunner, tile: _Tile) -> Array:
    if isinstance(tile.a, np.ndarray):
        return _products(tile.a, tile.b)
    texts = [*tile.a] if tile.rows == tile.columns else [*tile.a, *tile.b]
    pairs = Pairs.crossed(slice(0, len(tile.a)), slice(len(texts) - len(tile.b), len(texts)))
    model = model_named(space.recipe.model)
    if isinstance(model, LocalModel) and model.takes_crossed_pairs:
        scores = model.score_here(space, texts, pairs)
    else:
        scores = model.score(space, texts, pairs.listed(), runner)
    return np.ascontiguousarray(scores, np.float32).reshape(len(tile.a), len(tile.b))


def _products(a: Array, b: Any) -> Array:
    products: Array = a @ b.T
    return np.clip(products, -1, 1, out=products)


def _nearest(top: int, space: Space, runner: SummingRunner, tile: _Tile) -> list[Array]:
    """The keys of the rows' best and, for a mirrored tile, of the columns'."""
    found = [Nearest(floors, top) for floors in tile.floors]
    is_diagonal = tile.rows == tile.columns

    def add(row: int, column: int, scores: Array, is_mirrored: bool) -> None:
        found[0].add_rows(scores, row, tile.columns.start + column, row - column if is_diagonal else None)
        if is_mirrored:
            found[-1].add_columns(scores, column, tile.rows.start + row)

    if not isinstance(tile.a, np.ndarray):
        add(0, 0, _scores(space, runner, tile), tile.is_mirrored)
        return [each.keys for each in found]
    # Each small square is read while it is still in the processor's cache.
    for rows in slices(len(tile.a), _CACHED_SIDE):
        for columns in slices(len(tile.b), _CACHED_SIDE):
            if not is_diagonal or rows.start <= columns.start:
                is_mirrored = tile.is_mirrored or (is_diagonal and rows != columns)
                add(rows.start, columns.start, _products(tile.a[rows], tile.b[columns]), is_mirrored)
    return [each.keys for each in found]
