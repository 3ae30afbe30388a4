import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from engine.errors import UserError, some_of
from engine.models import MODELS, building, model_named
from engine.models.pairs import Pairs
from engine.models.recipe import Recipe, Scoring
from engine.models.scoring import score_pairs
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


def run(settings: Score, runners: Runners) -> Result:
    space, stored = space_of(settings)
    texts = read_texts(settings.texts, settings.id_column, settings.text_column)
    listed = None if settings.pairs is None else read_pairs(settings.pairs)
    pairs = pairs_of(texts, listed)
    keywords = (
        None if settings.keywords is None else keywords_for(texts.ids, read_keywords(settings.keywords))
    )
    name, recipe = settings.name or space.recipe.model, space.recipe.model_dump(mode="json")
    model = recipe, space.analysis.record(), stored and stored.manifest.fingerprint
    key = fingerprint("scores", building.VERSION, name, model, texts.digest, listed, keywords)

    def make() -> Iterator[pa.Table]:
        scores = score_pairs(space, texts.texts, pairs, runners.matrix, keywords)
        warn_of_nulls(texts.ids, pairs, scores)
        return score_tables(texts.ids, pairs, name, scores)

    resolved = settings.resolved() | {key: recipe[key] for key in recipe.keys() & Score.model_fields.keys()}
    if isinstance(settings.texts, str) and settings.texts != "-":
        resolved["texts"] = files.locate(settings.texts)
    details = {"models": {name: {"space": stored and stored.uri, "settings": recipe, "axes": {}}}}
    return produce_table(
        Output(settings.out, "scores", key, resolved, settings.overwrite), SCORES, make, details
    )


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
            f"The pairs name ids that no text has: {some_of(unknown)}. The texts' ids are {some_of(texts.ids)}."
        )
    return Pairs.of(*([place[name] for name in side] for side in listed))


def warn_of_nulls(ids: Sequence[str], pairs: Pairs, scores: Array) -> None:
    if not (is_null := np.isnan(scores)).any():
        return
    null, scored = pairs[is_null], pairs[~is_null]
    never_scored = np.setdiff1d(np.union1d(null.a, null.b), np.union1d(scored.a, scored.b))
    log.warning(
        "%s pairs score null, since one of their texts has no word that the model knows. No pair with %s has a score.",
        f"{len(null):,}",
        some_of([ids[place] for place in never_scored]),
    )


def score_tables(ids: Sequence[str], pairs: Pairs, name: str, scores: Array) -> Iterator[pa.Table]:
    names = pa.array(ids, pa.string())
    for span in slices(len(pairs), _ROWS_AT_ONCE):
        some = pa.array(scores[span].astype(np.float64), mask=np.isnan(scores[span]))
        yield pa.table(
            [names.take(pairs.a[span]), names.take(pairs.b[span]), pa.repeat(name, len(some)), some],
            SCORES.names,
        )
