"""Each language's stop words and stemmer."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import Stemmer

DEFAULT_LANGUAGE = "en"


@cache
def _facts(language: str) -> dict[str, Any]:
    known = tomllib.loads(files(__package__).joinpath("languages.toml").read_text("utf-8"))
    facts: dict[str, Any] = known.get(language.split("-")[0], {})
    return facts


def stop_words_of(language: str, *, for_search: bool = False) -> list[str]:
    """Search has a shorter list where there is one, since a query may be about any word."""
    facts = _facts(language)
    for name in ("search_stop_words",) * for_search + ("stop_words",):
        if name in facts:
            return str(facts[name]).split()
    import stop_words

    code = facts.get("stop_list", language.split("-")[0])
    return list(stop_words.get_stop_words(code)) if code in stop_words.LANGUAGE_MAPPING else []


def stemmer_of(language: str) -> str | None:
    return _facts(language).get("stemmer")


def elisions_of(language: str) -> list[str]:
    """The articles and pronouns that an apostrophe joins to the next word, as in l'homme."""
    return str(_facts(language).get("elisions", "")).split()


def stem(words: pa.LargeStringArray, algorithm: str) -> pa.LargeStringArray:
    stemmer = Stemmer.Stemmer(algorithm, 0)  # No cache: the words are distinct.
    stems = pa.array(stemmer.stemWords(words.to_pylist()), pa.large_string())
    if algorithm != "porter":
        return pc.if_else(pc.equal(stems, ""), words, stems)
    # Snowball follows Porter's paper. His own program, and so Lucene, departs from it in these two ways.
    ends_differently = pc.match_substring_regex(stems, "([aeiou]|[^aeiou]y)[^aeiou].*(logi|bli)$")
    shortened = [
        found[:-1] if found.endswith("logi") else stemmer.stemWord(f"{found[:-1]}e")
        for found in stems.filter(ends_differently).to_pylist()
    ]
    stems = pc.replace_with_mask(stems, ends_differently, pa.array(shortened, pa.large_string()))
    return pc.if_else(pc.less_equal(pc.utf8_length(words), 2), words, stems)
