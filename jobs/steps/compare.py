import logging
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.errors import UserError, some_of
from engine.models.reasons import Reasons, reasons_for
from engine.models.recipe import Blending
from engine.store import files
from engine.store.inputs.texts import read_texts
from engine.store.manifest import read_manifest
from engine.store.output import FINGERPRINT, Result
from engine.store.space import find_space, open_space
from engine.store.tables import Unsaved
from engine.text.options import Language
from jobs.runners import Runners
from jobs.settings.build import Build
from jobs.settings.compare import Compare
from jobs.showing import print_delivered
from jobs.steps import build
from jobs.steps.index import open_corpus
from jobs.steps.score import score_texts
from jobs.terminal import print_fields, print_table, printable

if TYPE_CHECKING:
    from engine.evaluation.fitting import Fit

log = logging.getLogger("wikisem")


@dataclass(frozen=True)
class Comparison:
    """What `compare` gives when it is asked for a fit or for reasons. It has scores only with `out`."""

    scores: Result | Unsaved | None
    fit: "Fit | None" = None
    reasons: Reasons | None = None


def run(settings: Compare, runners: Runners) -> Result | Unsaved | Comparison:
    # Read first, so that a mistake in them does not wait for the background.
    texts = read_texts(settings.texts, settings.id_column, settings.text_column)
    if unknown := [name for name in settings.explain if name not in texts.ids]:
        raise UserError(
            f"--explain names an id that no text has: {unknown[0]}. The texts are {some_of(texts.ids)}."
        )
    if not isinstance(settings.texts, str) or settings.texts == "-":  # It may not be readable twice.
        settings = settings.model_copy(update={"texts": texts})
    stored = _background(settings, runners)
    space, fit = open_space(stored).scoring_with(settings.chosen(Blending)), None
    if settings.ratings is not None:
        from engine.evaluation.fitting import fit_blend, rated_parts

        fit = fit_blend(space.recipe, *rated_parts(space, texts, settings.ratings, settings))
        space = space.scoring_with(fit.weights)
    if not (fit or settings.explain):
        return score_texts(space, settings, runners, stored)
    explained = [texts.texts[texts.ids.index(name)] for name in settings.explain]
    scores = score_texts(space, settings, runners, stored) if settings.out else None
    return Comparison(scores, fit, reasons_for(space, *explained) if explained else None)


def _background(settings: Compare, runners: Runners) -> Result:
    manifest = read_manifest(files.locate(settings.background))
    if manifest and manifest.kind == "space":
        if (model := manifest.details["recipe"]["model"]) != "blend":
            raise UserError(
                f"{settings.background} is a space of {model}. Give a corpus, or use `wikisem score`."
            )
        if settings.chosen(Language):
            raise UserError("A saved blend carries its own language and stop list. Give those to `build`.")
        return find_space(settings.background)
    corpus = open_corpus(settings.background, runners)
    out = f"{runners.cache}/blends/{FINGERPRINT}"
    output, make = build.prepare(
        Build(corpora=[corpus.uri], model="blend", terms="all", out=out, **settings.chosen(Language)), runners
    )
    if read_manifest(output.uri) is None:
        log.info("Preparing the background. This is done once, and kept in %s.", output.uri)
    return output.produce(make, wait=True)


def show(comparison: Result | Unsaved | Comparison) -> None:
    if not isinstance(comparison, Comparison):
        return print_delivered(comparison)
    if comparison.scores is not None:
        print_delivered(comparison.scores)
    if fit := comparison.fit:
        options = " ".join(f"--{name.replace('_', '-')} {value:g}" for name, value in fit.weights.items())
        print(f"Fitted to {fit.pairs:,} rated pairs: {options}")
        print(f"On held-out texts, r is {fit.held_out_r:.3f} with fitting and {fit.default_r:.3f} without.")
        if fit.held_out_r <= fit.default_r:
            print("So fitting does not help here, and the default weights are the safer choice.")
    if comparison.reasons and math.isnan(comparison.reasons.score):
        print("The pair has no score, since one of its texts has no word that the background knows.")
    elif reasons := comparison.reasons:
        print(f"Score: {reasons.score:.3f}")
        print_table(reasons.parts)
        related = (f"{a} ~ {b} ({likeness:.2f})" for a, b, likeness in reasons.related_words)
        lists = {
            "shared terms": reasons.shared_terms,
            "related words": related,
            "shared articles": reasons.shared_articles,
        }
        print_fields({name: printable("; ".join(items)) or "none" for name, items in lists.items()})
