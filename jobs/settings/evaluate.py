from typing import Annotated, Literal

from engine.evaluation.options import EvaluationOptions
from engine.store.inputs.options import RatingsFormat
from jobs.settings.common import Data, IsPath, Path, ReadsTexts, Several


class Evaluate(EvaluationOptions, RatingsFormat, ReadsTexts):
    """Example: wikisem evaluate scores.parquet --ratings ratings.csv --report report.html"""

    positional = ("scores",)

    scores: Annotated[Several[Path], IsPath()]
    """Tables of scores, or jobs' folders."""
    ratings: Annotated[Data, IsPath()]
    """People's ratings: a list of pairs, or a matrix."""
    report: Annotated[Path | None, IsPath()] = None
    """Write a report to this HTML file, which works offline."""
    figures: Annotated[Path | None, IsPath()] = None
    """Save the report's figures in this folder."""
    figure_format: Literal["svg", "png"] = "svg"
    """The figures' format: svg or png."""
    out: Annotated[Path | None, IsPath()] = None
    """Write a Parquet table with a row for each model."""
    overwrite: bool = False
    """Replace a table at --out that was made from other inputs or settings."""
    misjudged: Annotated[Path | None, IsPath()] = None
    """Write the misjudged pairs to this CSV file, for rating again."""
    texts: Annotated[Data, IsPath()] = None
    """The texts, to show in the report and beside misjudged pairs. Default: those that were scored."""
    other_ratings: Annotated[Data, IsPath()] = None
    """Another set of ratings of the same texts, to compare with the first."""
    reratings: Annotated[Data, IsPath()] = None
    """New ratings of misjudged pairs, on the first ratings' scale, for the t test of their gaps."""
