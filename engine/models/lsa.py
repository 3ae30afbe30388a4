"""Latent semantic analysis: a term is its row of U Sᵖ, from the truncated SVD of the weighted matrix."""

import logging
from dataclasses import replace

import numpy as np
import pyarrow as pa

from engine.errors import UserError
from engine.matrix.svd import Decomposition, truncated_svd
from engine.models.model import VectorModel, Workshop, weighted_blocks
from engine.models.space import Space

log = logging.getLogger("wikisem")


def decompose(space: Space, workshop: Workshop) -> Decomposition:
    recipe = space.recipe
    blocks = weighted_blocks(space, workshop.counts)
    found = truncated_svd(blocks, recipe.dims, workshop.runner, seed=recipe.seed, tolerance=recipe.tolerance)
    rank = len(found.singular_values)
    if not rank:
        raise UserError(
            "Every term is spread evenly over the documents, so all weights are 0. Use a larger corpus."
        )
    if rank < recipe.dims:
        log.info(
            "The matrix has rank %d, so the space has %d dimensions and not %d.", rank, rank, recipe.dims
        )
    return found


class Lsa(VectorModel):
    has_nested_dimensions = True

    def fit(self, space: Space, workshop: Workshop) -> Space:
        found = decompose(space, workshop)
        vectors = found.vectors
        vectors *= (found.singular_values**space.recipe.power).astype(np.float32)
        return replace(
            space,
            vectors=vectors,
            dimensions=pa.table({"singular_value": found.singular_values}),
            details={"passes": found.passes, "error": found.error},
        )
