"""Splitting a text into sentences."""

import re

_BETWEEN_SENTENCES = re.compile(
    r"""(?<=[.!?]) (?<!\b[A-Z]\.) (?<!\b(?:Mr|Ms|Dr|St)\.) (?<!\bMrs\.)  # A stop after no initial or title,
        ["'”’)]*+ \s++ (?=[^a-z\s])                                  # and then no lower-case letter.
      | (?<=[。！？])
      | \n [^\S\n]*+ \n""",
    re.VERBOSE,
)


def sentences_of(text: str) -> list[str]:
    return [sentence.strip() for sentence in _BETWEEN_SENTENCES.split(text) if sentence.strip()]
