"""From passages to finished paragraphs: headings, lists and the lines between them."""

import re
from collections.abc import Container, Iterable, Iterator

from wiki_ingest.rules import Rules
from wiki_ingest.wikitext.holes import HOLE, mend
from wiki_ingest.wikitext.inline import decode_entities, drop_emphasis, drop_switches, resolve_links_and_tags

_BLANK = f" \t\r{HOLE}"
_LIST_MARKS = "*#:;"
# The rows of a table that a template opened, with any lines between them in the same paragraph.
_ROW = rf"[ \t{HOLE}]*+[|!][^\n]*+"
_LOOSE_ROWS = re.compile(rf"\n{_ROW}(?:\n(?:[^\n]++\n)*?{_ROW})*+")
_HAS_WORD = re.compile(r"\w")


def paragraphs(passages: Iterable[str], rules: Rules, end_sections: Container[str]) -> Iterator[str]:
    """The paragraphs that the rules keep, without sections such as "References" and "See also"."""
    skipped_level = 0
    for passage in passages:
        for level, is_item, line in _blocks(passage):
            if level:
                if rules.lead_only:
                    return
                if not skipped_level or level <= skipped_level:
                    skipped_level = level if _finish(line).lower() in end_sections else 0
            if skipped_level or (level and not rules.keep_headings) or (is_item and not rules.keep_lists):
                continue
            paragraph = _finish(line)
            if _HAS_WORD.search(paragraph):
                yield paragraph


def _blocks(passage: str) -> Iterator[tuple[int, bool, str]]:
    """Each heading, list item and paragraph: its level if a heading, whether it is an item, and its text."""
    text = drop_switches(resolve_links_and_tags(_LOOSE_ROWS.sub("\n", "\n" + passage)))
    lines: list[str] = []
    for line in text.split("\n"):
        bare = line.strip(_BLANK)
        is_heading = bare.startswith("=") and bare.endswith("=")
        is_item = bare.startswith(("*", "#")) or line.startswith((":", ";"))
        if bare and not (is_heading or is_item or bare.startswith("----")):
            lines.append(line)
            continue
        if lines:
            yield 0, False, " ".join(lines)
            lines = []
        if is_heading:
            yield (
                min(len(bare) - len(bare.lstrip("=")), len(bare) - len(bare.rstrip("="))),
                False,
                bare.strip("="),
            )
        elif is_item:
            # An indented line is usually a quotation, which is prose.
            item = line.lstrip(_BLANK)
            words = item.lstrip(_LIST_MARKS + " ")
            yield 0, bool(item.removesuffix(words).strip(": ")), words
        elif bare:
            yield 0, False, bare.lstrip("-")
    if lines:
        yield 0, False, " ".join(lines)


def _finish(line: str) -> str:
    return " ".join(decode_entities(mend(drop_emphasis(line))).split())
