"""Figure 4's data: where each training image's f̃ and z̃ lie."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_score

from ..model.counter import Counter
from .examples import Examples

INVARIANT = -1  # the group of every f̃; a z̃'s group is its sub-domain


@torch.inference_mode()
def embed(counter: Counter, examples: Examples, labels: Sequence[int]) -> dict[str, Any]:
    """t-SNE of each image's mean f̃ and z̃, and the groups' silhouette before t-SNE."""
    if counter.recipe.branches != "both":
        return {}
    means = []
    for index, label in enumerate(labels):
        x = examples.thumbnail(index)[None].to(counter.device)
        features = counter.feature(x, "f_tilde"), counter.feature(x, "z_tilde", label)
        means += [feature.mean(dim=(0, 1, 2)) for feature in features]
    vectors = torch.stack(means).cpu().numpy()  # [2 × images, C]
    groups = [group for label in labels for group in (INVARIANT, label)]
    tsne = TSNE(perplexity=min(30, len(labels) - 1), max_iter=500, random_state=0)
    return {
        "points": np.round(tsne.fit_transform(vectors).astype(float), 2).tolist(),
        "groups": groups,
        "silhouette": round(float(silhouette_score(vectors, groups)), 3),
    }
