from typing import Annotated

from engine.models.recipe import Scoring
from engine.text.options import Preprocessing
from jobs.settings.common import Data, InLanguage, IsPath, Path, ReadsTexts, Scheduled, Writes


class Score(InLanguage, Preprocessing, Scoring, Scheduled, ReadsTexts, Writes):
    """A space carries its own treatment of words, so --language, --stop-words, --stem, --preprocessing and
    --mixed-words are for overlap and tversky, which do not stem unless asked to.

    Example: wikisem score space texts.csv --pairs ratings.csv --out scores.parquet
    """

    positional = ("space", "texts")

    space: Annotated[Path, IsPath(unless="overlap|tversky")]
    """A space, or overlap or tversky, which need none."""
    texts: Annotated[Data, IsPath()]
    """The texts to compare."""
    pairs: Annotated[Data, IsPath()] = None
    """A file with doc_a and doc_b, such as ratings. Default: all pairs."""
    keywords: Annotated[Data, IsPath()] = None
    """Your own keywords for the texts. key-features compares them, and other models repeat them."""
    name: str | None = None
    """What the `model` column says. Default: the model's name."""
