"""What to keep of a dump, and how much of each article."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    """The settings of an ingest.

    Attributes:
        words: Cut each article to this many words of prose; None keeps it whole.
        min_words: Drop an article with fewer words than this, counted before the cut.
        keep_all: Keep stubs, lists, disambiguation pages and short pages too.
        allow_partial: Pass over damage and report it, instead of failing.
        lead_only: Keep only what comes before the first heading.
        keep_headings: Keep each heading as a line of its own.
        keep_lists: Keep each list item as a line of its own.
        categories: Case-insensitive glob patterns for category names.
        titles: The same for titles. Given patterns of either kind, a page must match one of them.
        templates: A TOML table of inline templates, laid over the built-in one.
    """

    words: int | None = 300
    min_words: int = 50
    keep_all: bool = False
    allow_partial: bool = False
    lead_only: bool = False
    keep_headings: bool = False
    keep_lists: bool = True
    categories: tuple[str, ...] = ()
    titles: tuple[str, ...] = ()
    templates: str = ""
