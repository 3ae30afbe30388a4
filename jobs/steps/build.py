import logging
from dataclasses import dataclass, replace

from engine.errors import UserError
from engine.models import building, model_named
from engine.models.building import Background, count_background, fit_space
from engine.models.costs import Cost, Size, refuse_if_too_large
from engine.models.recipe import Recipe
from engine.models.scoring import OwnKeywords, stress_keywords
from engine.models.space import Space
from engine.store import files
from engine.store.corpus import Corpus
from engine.store.inputs.lists import read_keywords
from engine.store.inputs.texts import read_texts
from engine.store.manifest import fingerprint
from engine.store.output import Draft, Output, Prepared, Result
from engine.store.space import draft_of
from engine.store.staging import Staging
from engine.text import words
from engine.text.analysis import Analysis
from engine.text.keyness import keywords_for
from engine.text.options import KeywordChoice, Language, Preprocessing
from jobs.machine import free_disk, memory_limit
from jobs.runners import Runners
from jobs.settings.build import Build
from jobs.settings.common import ReadsTexts
from jobs.steps.index import index_of, open_corpus
from jobs.terminal import print_result

log = logging.getLogger("wikisem")
show = print_result


@dataclass(frozen=True)
class Plan:
    """A build's settings, resolved, with its inputs opened."""

    recipe: Recipe
    analysis: Analysis
    corpora: list[Corpus]
    included: list[str]
    keywords: OwnKeywords
    inputs_identity: str

    @classmethod
    def of(cls, settings: Build, runners: Runners) -> "Plan":
        # A job's folder stands for its subcorpus, which is what its own space was built from.
        opened = (open_corpus(path, runners, ("subcorpus", "corpus")) for path in settings.corpora)
        corpora = list({corpus.identity: corpus for corpus in opened}.values())
        recipe = Recipe.of(settings.chosen(Recipe))
        languages = sorted({corpus.language for corpus in corpora if corpus.language})
        if len(languages) > 1 and not recipe.language:
            raise UserError(
                f"The corpora are in {' and '.join(languages)}. Choose one analysis with --language."
            )
        analysis = Analysis.for_models(recipe, next(iter(languages), None))
        included, keywords = [], None
        if settings.include is not None:
            texts = read_texts(settings.include, settings.id_column, settings.text_column)
            included = texts.texts
            keywords = (
                None
                if settings.keywords is None
                else keywords_for(texts.ids, read_keywords(settings.keywords))
            )
        elif settings.keywords is not None:
            raise UserError("--keywords is for the texts of --include. For other texts, give it to `score`.")
        identity = fingerprint([corpus.identity for corpus in corpora], analysis.record(), included, keywords)
        return cls(recipe, analysis, corpora, included, keywords, identity)

    @staticmethod
    def inputs_of(settings: Build) -> object:
        """Settings that agree in this have plans that differ only in their recipes."""
        rules = Recipe.of(settings.chosen(Recipe)).model_dump(include=set(Preprocessing.model_fields))
        return rules, settings.model_dump(
            include={"corpora", "include", "keywords", *ReadsTexts.model_fields}
        )

    def with_recipe_of(self, settings: Build) -> "Plan":
        return replace(self, recipe=Recipe.of(settings.chosen(Recipe)))

    @property
    def background_identity(self) -> object:
        stress = self.recipe.model_dump(include={"repeat_keywords", "language", *KeywordChoice.model_fields})
        return self.inputs_identity, stress

    @property
    def fingerprint(self) -> str:
        recipe = self.recipe.model_dump(mode="json", exclude={"stop_words"})
        return fingerprint("space", building.VERSION, words.VERSION, recipe, self.inputs_identity)

    def background(self, runners: Runners) -> Background:
        # Any index holds the same word ids, so the one that searches use serves every analysis.
        indexes = [
            index_of(corpus, Language(language=self.recipe.language), runners) for corpus in self.corpora
        ]
        included = stress_keywords(
            self.included, self.keywords, self.recipe, self.analysis, indexes[0].rarity
        )
        return Background(tuple(indexes), tuple(included))


def output_of(settings: Build, plan: Plan) -> Output:
    resolved = settings.resolved() | plan.recipe.model_dump(mode="json")
    return Output(settings.out, "space", plan.fingerprint, resolved, settings.overwrite)


def check_room(settings: Build, recipe: Recipe, size: Size) -> None:
    memory = settings.memory * 1e9 if settings.memory else memory_limit()
    refuse_if_too_large(recipe, size, Cost(memory, free_disk(files.locate(settings.out))))


def prepare(settings: Build, runners: Runners) -> Prepared:
    plan = Plan.of(settings, runners)

    def make(staging: Staging) -> Draft:
        if not model_named(plan.recipe.model).needs_corpus:
            return draft_of(Space(plan.recipe, plan.analysis), staging)
        for corpus in (corpus for corpus in plan.corpora if corpus.detail("partial")):
            log.warning("%s is partial: it was made from a damaged dump.", corpus.uri)
        check_room(settings, plan.recipe, Size.of(plan.corpora))
        matrix = count_background(
            plan.background(runners), plan.recipe, plan.analysis, runners.matrix, staging
        )
        return draft_of(fit_space(matrix, plan.recipe, plan.analysis, runners.matrix, staging), staging)

    return output_of(settings, plan), make


def run(settings: Build, runners: Runners) -> Result:
    output, make = prepare(settings, runners)
    return output.produce(make)
