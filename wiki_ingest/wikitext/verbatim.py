"""Hiding the stretches in which markup means nothing: comments, `<nowiki>`, formulas and code."""

import re

from wiki_ingest.wikitext.holes import HOLE
from wiki_ingest.wikitext.pairs import SELF_CLOSING, Pairs, paragraph_end, tag_pair

_TAGS = (
    "nowiki|pre|math|chem|ce|source|syntaxhighlight|timeline|score|graph|hiero|mapframe|maplink"
    "|templatedata|includeonly|script|style"
)
_START = re.compile(rf"<(?!/|ref)(?:!--|((?ai:{_TAGS}))(?:\s[^<>]*+|/)?>)")
_AS_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "<>[]{}|'=_*"}
_NOTHING = "&#1;"  # decodes to nothing, but until then keeps the markup on its two sides apart


def hide_verbatim(text: str) -> str:
    kept = []
    cursor = 0
    tags: dict[str, Pairs] = {}
    comments_close = True
    while start := _START.search(text, cursor):
        kept.append(text[cursor : start.start()])
        cursor = start.end()
        if start[1] is None:
            close = text.find("-->", cursor) if comments_close else -1
            comments_close = close >= 0
            cursor = close + 3 if comments_close else paragraph_end(text, cursor, len(text))
            kept.append(HOLE)
            continue
        name = start[1].lower()
        if name not in tags:
            tags[name] = Pairs(text, tag_pair(name, within_section=False))
        end = cursor if start[0].endswith(SELF_CLOSING) else tags[name].end(start.start())
        if name == "nowiki" or (end and " inline" in start[0] and name in ("source", "syntaxhighlight")):
            content = text[cursor : end or cursor].rpartition("<")[0]
            kept.append(_NOTHING + content.translate(_AS_ENTITIES))
            cursor = end or cursor
        else:
            kept.append(HOLE)
            cursor = end or paragraph_end(text, cursor, len(text))
    kept.append(text[cursor:])
    return "".join(kept)
