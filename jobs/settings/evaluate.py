from typing import Annotated

from jobs.settings.common import Data, IsPath, Path, Settings, Several


class Evaluate(Settings):
    """Example: wikisem evaluate scores.parquet --ratings ratings.csv"""

    positional = ("scores",)

    scores: Annotated[Several[Path], IsPath()]
    """Tables of scores, or jobs' folders."""
    ratings: Annotated[Data, IsPath()]
    """People's ratings of pairs."""
