"""The texts to compare."""

import hashlib
import json
import logging
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

from engine.errors import UserError, some_of
from engine.store.inputs.layouts import Layout
from engine.store.inputs.sources import open_source
from engine.store.inputs.table import Column, Table

ID = Column(("id", "doc_id", "document_id", "text_id", "item_id", "doc", "item", "key"), "--id-column")
TEXT = Column(
    (
        *("text", "texts", "body", "content", "document", "paragraph", "passage", "sentence", "abstract"),
        *("answer", "response", "message", "description", "comment", "review", "story", "word"),
    ),
    "--text-column",
)
TITLE = Column(("title", "headline"))

_NUMBERED_LINE = re.compile(r"(\S+?)[.):]?\t\s*([^\t]+)")
_TEXTS_PER_HASH = 10_000

log = logging.getLogger("wikisem")


@dataclass(frozen=True)
class Texts:
    ids: list[str]
    texts: list[str]
    titles: list[str] | None = None
    further: dict[str, list[str]] = field(default_factory=dict)
    """The table's other columns, if they were asked for."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def digest(self) -> str:
        """A hash of the content, whatever form it was saved in."""
        digest = hashlib.sha256()
        for column in (self.ids, self.texts, self.titles or [], list(self.further), *self.further.values()):
            for start in range(0, len(column), _TEXTS_PER_HASH):
                digest.update(json.dumps(column[start : start + _TEXTS_PER_HASH]).encode())
        return digest.hexdigest()[:20]


def read_texts(
    source: object,
    id_column: str | None = None,
    text_column: str | None = None,
    *,
    keep_all_columns: bool = False,
) -> Texts:
    """Texts from a file, a folder, standard input (`-`) or a Python object. Ids default to 1, 2, ..."""
    if isinstance(source, Texts):
        return source
    layout = open_source(source)
    id_, text = ID.named(id_column), TEXT.named(text_column)
    table = layout.table(text) or _table_of_lines(layout, text)
    if not table.rows:
        raise UserError(f"{table.name} holds no texts.")
    texts = Texts(_ids(table, id_), table[text], table.get(TITLE))
    if not all(texts.texts):
        rows = zip(texts.ids, table.rows, texts.texts, strict=True)
        empty = [f"{name} (row {row})" for name, row, content in rows if not content]
        log.warning("%s has no text for %s. An empty text gets no score.", table.name, some_of(empty))
    return replace(texts, further=_further_columns(table, texts)) if keep_all_columns else texts


def _further_columns(table: Table, texts: Texts) -> dict[str, list[str]]:
    further: dict[str, list[str]] = {}
    for place, name in enumerate(table.header):
        cells = table.cells_at(place)
        if cells not in (texts.ids, texts.texts, texts.titles) and (name or any(cells)):
            while not name or name in further or name.lower() in ("id", "title", "text"):
                name = f"source_{name}"
            further[name] = cells
    return further


def _table_of_lines(layout: Layout, text: Column) -> Table:
    """One text a line, where every line may start with an id and a tab."""
    lines = layout.lines()
    if lines is None or text.chosen:
        raise layout.without(text)
    if all(map(_NUMBERED_LINE.fullmatch, lines)):
        cells = (_NUMBERED_LINE.split(line)[1:3] for line in lines)
        return Table.of_rows(layout.name, ["id", "text"], enumerate(cells, 1))
    return Table(layout.name, ["text"], range(1, len(lines) + 1), lambda _: lines)


def _ids(table: Table, column: Column) -> list[str]:
    ids = table.get(column)
    if ids is None:
        return _unnamed_ids(table)
    if len(set(table.filled(ids, "id"))) < len(ids):
        rows = defaultdict(list)
        for name, row in zip(ids, table.rows, strict=True):
            rows[name].append(row)
        repeated = compress(rows, (len(found) > 1 for found in rows.values()))
        listed = some_of([f"{name!r} (rows {some_of(rows[name])})" for name in repeated])
        raise UserError(f"{table.name} repeats the id {listed}. Give each text an id of its own.")
    return ids


def _unnamed_ids(table: Table) -> list[str]:
    """A first column such as `ticket_id` if it tells the rows apart, and otherwise the rows' order."""
    if re.search(r"(?i:[\W_]id)$|[a-z]I[dD]$", table.header[0]):
        ids = table.cells_at(0)
        if all(ids) and len(set(ids)) == len(ids):
            return ids
    if len(table.header) > 1:
        log.info("%s has no id column (see --id-column), so its texts are numbered from 1.", table.name)
    return [str(number) for number in range(1, len(table.rows) + 1)]
