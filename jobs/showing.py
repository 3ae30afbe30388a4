"""Printing a table that may or may not have been saved."""

from engine.store.output import Result
from engine.store.tables import Unsaved
from engine.wording import number_of
from jobs.terminal import log, print_result, print_table, printable

_ROWS_PRINTED = 100


def print_delivered(table: Result | Unsaved) -> None:
    if isinstance(table, Result):
        print_result(table)
        return
    rows = table.preview(_ROWS_PRINTED)
    print_table([{printable(name): value for name, value in row.items()} for row in rows])
    whole = table.to_arrow()
    if rows and whole.shape != (len(rows), len(rows[0])):
        shape = map(number_of, whole.shape, ("row", "column"))
        log.info("This is the start of %s and %s. Save them with --out.", *shape)
