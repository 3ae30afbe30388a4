import logging
from typing import Any

from engine.search.explain import reading, shares
from engine.search.program import compile_queries
from engine.search.ranking import Ranking
from engine.search.searcher import run_program
from engine.search.snippets import snippets
from engine.store.tabular import Records
from jobs.runners import Runners
from jobs.settings.search import Search
from jobs.steps.index import open_index
from jobs.terminal import printable

MOST_SNIPPETS = 100

log = logging.getLogger("wikisem")


def run(settings: Search, runners: Runners) -> Records:
    """The hits, best first: id, title, score and, for the first hundred, a snippet."""
    index = open_index(settings.corpus, settings, runners)
    program = compile_queries(index, [settings.query], Ranking(**settings.chosen(Ranking)), runners.text)
    if not program.leaves:
        log.warning("The query has only stop words and punctuation, so it finds nothing.")
    elif settings.explain:
        log.info("Read as: %s", printable(reading(program)))
    found = run_program(index, program, settings.top, runners.text, ["id", "title", "row"])
    hits = Records(found.select(["id", "title", "score"]).to_pylist())
    rows = found["row"].to_numpy()
    for hit, snippet in zip(
        hits, snippets(program, index.analysis, index.texts_at(rows[:MOST_SNIPPETS])), strict=False
    ):
        hit["snippet"] = snippet
    if settings.explain:
        for hit, share in zip(hits, shares(index, program, rows), strict=True):
            hit["shares"] = share
    return hits


def show(hits: list[dict[str, Any]]) -> None:
    if not hits:
        print("No document matches.")
    for rank, hit in enumerate(hits, 1):
        print(f"{rank:>3}. {hit['score']:6.3f}  {printable(hit['title'])}  (id {printable(hit['id'])})")
        if "snippet" in hit:
            print(f"{'':13}{printable(hit['snippet'])}")
        for leaf, share in hit.get("shares", {}).items():
            print(f"{'':13}{share:6.3f}  {printable(leaf)}")
