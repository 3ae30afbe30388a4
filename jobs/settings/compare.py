from typing import Annotated, Self

from pydantic import Field, model_validator

from engine.models.recipe import Blending
from jobs.settings.common import Data, InLanguage, IsPath, Path, Scheduled
from jobs.settings.score import Comparing


class Compare(Blending, InLanguage, Scheduled, Comparing):
    """The background is prepared on its first use, and kept in the cache.

    Examples:
    wikisem compare texts.csv --background corpus --out scores.parquet
    wikisem compare texts.csv --background corpus --explain 4 8
    """

    positional = ("texts",)

    background: Annotated[Path, IsPath()]
    """A large corpus in the texts' language, such as Wikipedia; or a space built with --model blend."""
    explain: list[Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(default=[], max_length=2)
    """Say why the texts with these two ids score as they do."""
    ratings: Annotated[Data, IsPath()] = None
    """Fit the blend's weights to these ratings, and report r on held-out texts."""

    @model_validator(mode="after")
    def _explains_a_pair(self) -> Self:
        if len(self.explain) == 1:
            raise ValueError("--explain takes the ids of two texts.")
        return self
