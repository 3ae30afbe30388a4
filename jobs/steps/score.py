import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from engine.errors import UserError, some_of
from engine.models import MODELS, building, model_named
from engine.models.pairs import Pairs
from engine.models.recipe import Recipe, Scoring
from engine.models.scoring import OwnKeywords, score_pairs
from engine.models.space import Space
from engine.store import files
from engine.store.inputs.lists import read_keywords
from engine.store.inputs.ratings import read_pairs
from engine.store.inputs.texts import Texts, read_texts
from engine.store.manifest import fingerprint
from engine.store.output import Output, Result
from engine.store.scores import SCORES, produce_table
from engine.store.space import find_space, open_space
from engine.text.analysis import Analysis
from engine.text.keyness import keywords_for
from engine.text.options import Preprocessing
from engine.threads import slices
from engine.work import Array
from jobs.runners import Runners
from jobs.settings.score import Score
from jobs.terminal import print_result

_ROWS_AT_ONCE = 1 << 20

log = logging.getLogger("wikisem")
show = print_result


@dataclass(frozen=True)
class Request:
    """What is to be scored."""

    texts: Texts
    pairs: Pairs
    keywords: OwnKeywords
    identity: str

    @classmethod
    def of(cls, settings: Score) -> "Request":
        texts = read_texts(settings.texts, settings.id_column, settings.text_column)
        listed = None if settings.pairs is None else read_pairs(settings.pairs)
        keywords = (
            None if settings.keywords is None else keywords_for(texts.ids, read_keywords(settings.keywords))
        )
        return cls(texts, pairs_of(texts, listed), keywords, fingerprint(texts.digest, listed, keywords))

    def tables(self, name: str, scores: Array) -> Iterator[pa.Table]:
        _warn_of_nulls(self.texts.ids, self.pairs, name, scores)
        ids = pa.array(self.texts.ids, pa.string())
        for span in slices(len(scores), _ROWS_AT_ONCE):
            some = pa.array(scores[span].astype(np.float64), mask=np.isnan(scores[span]))
            pairs = self.pairs[span]
            yield pa.table(
                [ids.take(pairs.a), ids.take(pairs.b), pa.repeat(name, len(some)), some], SCORES.names
            )


def run(settings: Score, runners: Runners) -> Result:
    space, stored = space_of(settings)
    request, name = Request.of(settings), settings.name or space.recipe.model
    recipe = space.recipe.model_dump(mode="json")
    model = recipe, space.analysis.record(), stored and stored.manifest.fingerprint
    key = fingerprint("scores", building.VERSION, name, model, request.identity)

    def make() -> Iterator[pa.Table]:
        return request.tables(
            name, score_pairs(space, request.texts.texts, request.pairs, runners.matrix, request.keywords)
        )

    resolved = recorded(settings) | {key: recipe[key] for key in recipe.keys() & Score.model_fields.keys()}
    details = {"models": {name: {"space": stored and stored.uri, "settings": recipe, "axes": {}}}}
    return produce_table(
        Output(settings.out, "scores", key, resolved, settings.overwrite), SCORES, make, details
    )


def recorded(settings: Score) -> dict[str, Any]:
    """With the texts' whole path, so that a report can find them from anywhere."""
    is_path = isinstance(settings.texts, str) and settings.texts != "-"
    return settings.resolved() | ({"texts": files.locate(settings.texts)} if is_path else {})


def space_of(settings: Score) -> tuple[Space, Result | None]:
    name = settings.space.lower()
    if name in MODELS and not model_named(name).needs_corpus:
        recipe = Recipe.of(settings.chosen(Recipe) | {"model": name})
        return Space(recipe, Analysis.for_models(recipe)), None
    if fixed := sorted(settings.chosen(Preprocessing)):
        raise UserError(f"A space carries its own analysis. Give --{fixed[0].replace('_', '-')} to `build`.")
    space = open_space(stored := find_space(settings.space))
    return replace(space, recipe=space.recipe.model_copy(update=settings.chosen(Scoring))), stored


def pairs_of(texts: Texts, listed: tuple[list[str], list[str]] | None) -> Pairs:
    if listed is None:
        if len(texts) < 2:
            raise UserError("There is only one text, and so no pair to score.")
        return Pairs.all(len(texts))
    place = {name: number for number, name in enumerate(texts.ids)}
    if unknown := list(dict.fromkeys(name for side in listed for name in side if name not in place)):
        raise UserError(
            f"The pairs name ids that no text has: {some_of(unknown)}. The texts are {some_of(texts.ids)}."
        )
    return Pairs.of(*([place[name] for name in side] for side in listed))


def _warn_of_nulls(ids: Sequence[str], pairs: Pairs, model: str, scores: Array) -> None:
    if not (is_null := np.isnan(scores)).any():
        return
    null, scored = pairs[is_null], pairs[~is_null]
    never_scored = np.setdiff1d(np.union1d(null.a, null.b), np.union1d(scored.a, scored.b))
    log.warning(
        "%s pairs score null, since a text has no word that %s knows. These texts have no score at all: %s.",
        f"{len(null):,}",
        model,
        some_of([ids[place] for place in never_scored]),
    )
