"""The table of inline templates: `data/templates.toml`, which explains the format, and a user's additions."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from string import Formatter
from typing import Any

from wiki_ingest.errors import DumpError
from wiki_ingest.languages import language_facts, read_data
from wiki_ingest.wikitext.holes import HOLE
from wiki_ingest.wikitext.names import template_key

Arguments = dict[str, str]
_Field = Callable[[Arguments], str | None]
_Wording = list[str | _Field]

_NUMBER = re.compile(r"[-−+]?[\d.,]*\d")


@dataclass(frozen=True)
class Entry:
    """A template's wordings, best first."""

    wordings: list[_Wording]

    def fill(self, arguments: Arguments) -> str | None:
        """The first wording for which every argument is there."""
        for wording in self.wordings:
            pieces = [piece if isinstance(piece, str) else piece(arguments) for piece in wording]
            if None not in pieces:
                return "".join(filter(None, pieces))
        return None


class TemplateTable:
    def __init__(self, language: str | None, user_table: str) -> None:
        self._months = language_facts(language).months
        self._entries: dict[str, Entry] = {}
        self._lay_over(read_data("templates.toml"), language)
        try:
            self._lay_over(tomllib.loads(user_table), language)
        except ValueError as error:
            raise DumpError(
                f'The table of templates cannot be used: {error}. A line is like "name" = "{{1}} {{2}}".'
            ) from error
        self._prefixes = sorted(
            (key[:-1] for key in self._entries if key.endswith("*")), key=len, reverse=True
        )

    def entry(self, key: str) -> Entry | None:
        """How to render a template, or None if it is to be left out."""
        if key not in self._entries:
            key = next((prefix + "*" for prefix in self._prefixes if key.startswith(prefix)), key)
        entry = self._entries.get(key)
        return entry if entry and entry.wordings else None

    def _lay_over(self, table: dict[str, Any], language: str | None) -> None:
        sections = {code: section for code, section in table.items() if isinstance(section, dict)}
        self._entries |= self._compile(
            {names: value for names, value in table.items() if names not in sections}
        )
        for code, section in sections.items():
            if not re.fullmatch("[a-z]{2,3}", code):
                raise ValueError(f"[{code}] is not a language code such as [en]")
            entries = self._compile(section)  # whatever the language, so that a mistake always shows
            if code == (language or "en"):
                self._entries |= entries

    def _compile(self, section: dict[str, Any]) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for names, value in section.items():
            patterns = value if isinstance(value, list) else [value]
            if not all(isinstance(pattern, str) for pattern in patterns):
                raise ValueError(f'"{names}" needs a string or a list of strings')
            try:
                entry = Entry([self._wording(pattern) for pattern in patterns if pattern])
            except ValueError as error:
                raise ValueError(f'"{names}": {error}') from error
            entries |= {template_key(name): entry for name in names.split("|")}
        return entries

    def _wording(self, pattern: str) -> _Wording:
        wording: _Wording = []
        for literal, name, style, _ in Formatter().parse(pattern):
            if literal:
                wording.append(literal)
            if name is not None:
                wording.append(self._field(template_key(name), style or ""))
        return wording

    def _field(self, name: str, style: str) -> _Field:
        if not name:
            raise ValueError("{} needs the number or name of an argument")
        if name.startswith("@") and name not in _COMPUTED:
            raise ValueError(f"{{{name}}} is not one of {', '.join(_COMPUTED)}")
        styles: dict[str, Callable[[str], str]] = {"": str, "month": self._month, "if": lambda _: ""}
        if style not in styles:
            raise ValueError(f"the styles are {{{name}:month}} and {{{name}:if}}, not {{{name}:{style}}}")
        find = _COMPUTED.get(name) or (lambda arguments: arguments.get(name))
        write = styles[style]
        return lambda arguments: write(value) if (value := find(arguments)) else None

    def _month(self, value: str) -> str:
        is_number = len(value) <= 2 and value.isdecimal() and 1 <= int(value) <= 12
        return self._months[int(value) - 1] if is_number else value


def _unnamed(arguments: Arguments) -> list[str]:
    numbers = sorted((key for key in arguments if key.isdecimal()), key=lambda key: (len(key), key))
    return [arguments[number] for number in numbers]


def _quantity(arguments: Arguments) -> str:
    """What `convert` was given, without the conversion: "12 km", "35–48 cm", "5 ft 6 in"."""
    names = read_data("units.toml")
    values = [value.replace(HOLE, "").strip() for value in _unnamed(arguments)]
    text = "".join(values[:1])
    at = 1
    while at + 1 < len(values) and values[at] in names["ranges"]:
        text += names["ranges"][values[at]] + values[at + 1]
        at += 2
    while at < len(values):
        text += " " + names["units"].get(values[at], values[at])
        # A number after the unit is the precision wanted, unless a smaller unit follows it.
        if not (at + 2 < len(values) and _NUMBER.match(values[at + 1]) and values[at + 2][:1].isalpha()):
            break
        text += " " + values[at + 1]
        at += 2
    return text


def _coordinates(arguments: Arguments) -> str:
    """What `coord` shows in a sentence, such as "35°55′N 9°25′W"; nothing if it shows only by the title."""
    if arguments.get("display") in ("t", "title"):
        return ""
    text, marks = "", iter("°′″")
    for value in _unnamed(arguments):
        if value in ("N", "S", "E", "W"):
            text, marks = f"{text}{value} ", iter("°′″")
        elif _NUMBER.fullmatch(value):
            text += value + next(marks, "")
    return text.rstrip() if text.endswith(" ") else ", ".join(filter(_NUMBER.fullmatch, _unnamed(arguments)))


_COMPUTED: dict[str, _Field] = {
    "@all": lambda arguments: " ".join(_unnamed(arguments)),
    "@joined": lambda arguments: "".join(_unnamed(arguments)),
    "@list": lambda arguments: ", ".join(_unnamed(arguments)),
    "@last": lambda arguments: "".join(_unnamed(arguments)[-1:]),
    "@quantity": _quantity,
    "@coordinates": _coordinates,
}
