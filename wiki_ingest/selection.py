"""Which pages are wanted: the kinds that are not articles, and the user's filters."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache

from wiki_ingest.languages import language_facts
from wiki_ingest.rules import Rules
from wiki_ingest.wikitext.names import template_key

_OPENING_CHARACTERS = 300


class Selector:
    def __init__(self, language: str | None, rules: Rules) -> None:
        self._facts = language_facts(language)
        self._titles = _globs(rules.titles)
        self._categories = _globs(rules.categories)
        self._filters = bool(rules.titles or rules.categories)
        self._kind_of_template = lru_cache(maxsize=1 << 16)(self._look_up_template)

    def is_wanted(self, title: str, categories: Iterable[str]) -> bool:
        if not self._filters:
            return True
        return bool(self._titles.match(title)) or any(map(self._categories.match, categories))

    def kind(self, title: str, templates: Iterable[str]) -> str | None:
        """The first of "disambiguation", "list" and "stub" that a page is, or None for an article."""
        kinds = set(map(self._kind_of_template, templates))
        title = title.lower()
        kinds.update(kind for kind, titles in self._facts.titles.items() if titles.fullmatch(title))
        return next((kind for kind in self._facts.templates if kind in kinds), None)

    def opens_as_disambiguation(self, text: str) -> bool:
        """Whether plain text, which has lost its templates, starts like "Mercury may refer to:"."""
        opening, colon, _ = text[:_OPENING_CHARACTERS].partition("\n")[0].replace("：", ":").partition(":")
        is_one_sentence = ". " not in opening
        return is_one_sentence and bool(
            self._facts.disambiguation_opening.fullmatch(opening.lower().rstrip() + colon)
        )

    def _look_up_template(self, name: str) -> str | None:
        key = template_key(name, self._facts.template_namespaces)
        if self._facts.not_kind_templates.fullmatch(key):
            return None
        return next((kind for kind, names in self._facts.templates.items() if names.fullmatch(key)), None)


def _globs(patterns: Iterable[str]) -> re.Pattern[str]:
    expressions = (fnmatch.translate(pattern.replace("_", " ")) for pattern in patterns)
    return re.compile("|".join(expressions) or "(?!)", re.IGNORECASE)
