"""Compare scores with people's ratings."""

from engine.evaluation.evaluation import Evaluation, evaluate
from engine.evaluation.study import Study, prepare
from engine.evaluation.summary import sections
from engine.store.inputs.options import RatingsFormat
from engine.store.inputs.ratings import read_ratings
from engine.store.scores import scores_uri
from jobs.runners import Runners
from jobs.settings.evaluate import Evaluate
from jobs.steps.evaluate_files import write_files
from jobs.terminal import print_table, printable


def run(settings: Evaluate, runners: Runners) -> Evaluation:
    return write_files(*measure(settings), settings, runners.cache)


def measure(settings: Evaluate) -> tuple[Evaluation, Study]:
    """The figures, and what they came from. Nothing is written."""
    uris = [scores_uri(path) for path in settings.scores]
    ratings = read_ratings(settings.ratings, settings)
    # The options that name columns are for the first file, but a code is a study's own.
    form = RatingsFormat(dont_know=settings.dont_know)
    other = None if settings.other_ratings is None else read_ratings(settings.other_ratings, form)
    again = None if settings.reratings is None else read_ratings(settings.reratings, form, again=True)
    study = prepare(uris, ratings, settings, other, again)
    return evaluate(study, settings), study


def show(evaluation: Evaluation) -> None:
    for place, (name, section) in enumerate(sections(evaluation).items()):
        print("\n" * (place > 0) + section.title)
        # Without new ratings, how other models do on the misjudged pairs is left to the report.
        if name != "misjudged" or evaluation.misjudged.rated_again:
            print_table(section.rows)
        for note in section.notes:
            print(printable(note))
    if evaluation.files:
        print()
    for name, uri in evaluation.files.items():
        print(f"{name.title()} written: {uri}")
