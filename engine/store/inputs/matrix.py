"""Ratings laid out as a full or triangular matrix, with or without labels."""

from collections.abc import Sequence

from engine.store.inputs.table import MISSING, Row, number

Entries = dict[tuple[int, int], Row]
"""For the places of two texts, the number of a row and its cells: two ids and a rating."""


def pairs_in_matrix(rows: list[Row]) -> list[Row] | None:
    """The matrix as rows of two ids and a rating, without its diagonal. None if the rows are no matrix."""
    if len(rows) < 2:
        return None
    if labels := _column_labels(rows):
        return _pairs(labels, [(row, cells[0], cells[1:]) for row, cells in rows[1:]])
    if not _is_bare_matrix([cells for _, cells in rows]):
        return None
    labels = [str(place + 1) for place in range(len(rows))]
    return _pairs(labels, [(row, label, cells) for label, (row, cells) in zip(labels, rows, strict=True)])


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(place for place, text in enumerate(cells) if text) + 1]


def _column_labels(rows: list[Row]) -> list[str] | None:
    """The top row's ids, if they are also those down the left side."""
    top, side = _trimmed(rows[0][1]), [cells[0] for _, cells in rows[1:]]
    if len(set(side)) < len(side) or not all(side):
        return None
    # R leaves out the corner cell, and puts a letter before a name that is a number.
    if top == side and len(rows[-1][1]) > len(top):
        return side
    if top[1:] in ([f"{letter}{label}" for label in side] for letter in "XV"):
        return side
    corner, *labels = top
    if corner and number(corner) is not None:
        return None
    # A triangle without its diagonal lacks one label on each side.
    shared = len(set(labels) & set(side))
    return labels if shared >= max(len(labels) - 1, len(side) - 1, 2 if corner else 1) else None


def _is_bare_matrix(rows: Sequence[list[str]]) -> bool:
    """Numbers in a square or a triangle, where every text is as like itself as every other."""
    size = len(rows)
    if size < 3 or any(
        len(_trimmed(cells)) > size or len(cells) <= place for place, cells in enumerate(rows)
    ):
        return False
    if size > 3:
        return len({cells[place] for place, cells in enumerate(rows)}) == 1 or all(
            len(cells) == size and number(cells[0]) is not None for cells in rows
        )
    # Three rows may also be a list of pairs.
    return len({number(cells[place]) or 0 for place, cells in enumerate(rows)}) == 1 and all(
        number(text) is not None for cells in rows for text in cells
    )


def _pairs(labels: list[str], rows: list[tuple[int, str, list[str]]]) -> list[Row]:
    order = {label: place for place, label in enumerate(dict.fromkeys([*labels, *(row[1] for row in rows)]))}
    upper: Entries = {}
    lower: Entries = {}
    for row, label, cells in rows:
        for other, text in zip(labels, cells, strict=False):
            here, there = order[label], order[other]
            if here < there and text.lower() not in MISSING:
                upper[here, there] = (row, [label, other, text])
            elif here > there and text.lower() not in MISSING:
                lower[there, here] = (row, [other, label, text])

    def values(half: Entries) -> dict[tuple[int, int], float | None]:
        return {places: number(cells[2]) for places, (_, cells) in half.items()}

    # A half that is all zeros is padding, and one that mirrors the other says nothing new.
    if (set(values(lower).values()) <= {0} and upper) or values(lower) == values(upper):
        lower = {}
    elif set(values(upper).values()) <= {0}:
        upper = {}
    return [entry for _, entry in sorted([*upper.items(), *lower.items()])]
