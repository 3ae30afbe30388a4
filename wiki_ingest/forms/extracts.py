"""Exports of plain text with a record for each page: CirrusSearch, and both forms of WikiExtractor's."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from wiki_ingest.forms.page import Page, revision_number
from wiki_ingest.streams.chunks import Damage
from wiki_ingest.streams.records import Next, Record

_DOC = re.compile(r'<doc id="([^"]*)"([^\n]{0,4000}?) title="([^\n]{0,4000})">\n(.*)</doc>', re.DOTALL)
_REVISION = re.compile(r' revid="(\d+)"')
_ANY_ID = re.compile(rb'\b_?id(?:": ?|=)"?(\w+)')
_ANY_TITLE = re.compile(rb'\btitle(?:": ?|=)"([^"]*)')


class Extract(NamedTuple):
    """A form: what starts one of its records, and how to read that."""

    marker: re.Pattern[bytes]
    parse: Callable[[str], list[Page]]

    def read_pages(self, records: Iterable[Record | Damage]) -> Iterator[Page | Damage]:
        for record in records:
            if isinstance(record, Damage):
                yield record
            elif record.oversize:
                yield _oversize_page(record)
            elif record.data.strip():
                try:
                    yield from self.parse(record.data.decode("utf-8-sig").strip())
                except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
                    if record.followed_by is not Next.DAMAGE:  # which the part where it lies reports
                        yield Damage(f"a record is cut off or broken ({error})", record.offset)


def _oversize_page(record: Record) -> Page:
    number, title = (
        found[1].decode(errors="replace")
        if (found := pattern.search(record.data))
        else f"byte {record.offset}"
        for pattern in (_ANY_ID, _ANY_TITLE)
    )
    return Page(number, title, unreadable="too_large")


def _text(value: Any) -> str:
    """A JSON string that can be stored: JSON also allows other types, and halves of surrogate pairs."""
    return str.encode(value, errors="replace").decode()


def _parse_cirrus(record: str) -> list[Page]:
    """A page, and the redirects to it, which an XML dump would hold as pages of their own."""
    action, _, document = record.partition("\n")
    fields = json.loads(document)
    time = fields.get("timestamp")
    page = Page(
        id=str(fields.get("page_id") or json.loads(action)["index"]["_id"]),
        title=_text(fields["title"]),
        text=_text(fields.get("text") or ""),
        in_article_namespace=fields.get("namespace", 0) == 0,
        revision_id=revision_number(fields.get("version")),
        revision_time=datetime.fromisoformat(time) if time else None,
        lead=_text(fields["opening_text"]) if fields.get("opening_text") else None,
        categories=tuple(_text(name) for name in fields.get("category") or ()),
        templates=tuple(name.partition(":")[2] for name in fields.get("template") or ()),
    )
    incoming = (_text(link["title"]) for link in fields.get("redirect") or () if not link.get("namespace"))
    redirects = [Page(f"redirect:{title}", title, redirect=page.title) for title in incoming]
    return [page, *redirects] if page.in_article_namespace else [page]


def _parse_extractor_json(record: str) -> list[Page]:
    fields = json.loads(record)
    title, text = (html.unescape(_text(fields[key])) for key in ("title", "text"))
    revision = revision_number(fields.get("revid"))
    return [Page(str(fields["id"]), title, _without_title(text, title), revision_id=revision)]


def _parse_extractor_doc(record: str) -> list[Page]:
    doc = _DOC.fullmatch(record) if record.endswith("</doc>") else None
    if not doc or "\n</doc>" in doc[4]:
        raise ValueError("it is not one whole <doc>")
    title, revision = html.unescape(doc[3]), _REVISION.search(doc[2])
    text = _without_title(html.unescape(doc[4]), title)
    return [Page(doc[1], title, text, revision_id=revision_number(revision[1] if revision else None))]


def _without_title(text: str, title: str) -> str:
    return text.removeprefix(title + "\n").strip()


EXTRACTS = {
    "cirrussearch": Extract(re.compile(rb'\n(?=\{ ?"index" ?:)'), _parse_cirrus),
    "wikiextractor-json": Extract(re.compile(rb"\n"), _parse_extractor_json),
    "wikiextractor": Extract(re.compile(rb"\n(?=<doc id=)"), _parse_extractor_doc),
}
