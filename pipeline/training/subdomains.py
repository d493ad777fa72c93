"""Dynamic sub-domain division (DSDD). A label's position is its image's in `examples.train`."""

import warnings

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from ..model.counter import Counter
from ..recipe import Recipe
from ..support.errors import TrainingFailure
from .examples import Examples

BATCH = 8


def is_clustered(recipe: Recipe) -> bool:
    return recipe.divides and recipe.dsdd.method != "random"


@torch.inference_mode()
def describe(counter: Counter, examples: Examples) -> np.ndarray:
    """Each training image's per-channel mean and standard deviation: [images, 2 × channels]."""
    counter.eval()
    rows = []
    for batch in torch.arange(len(examples.train)).split(BATCH):
        thumbnails = torch.stack([examples.thumbnail(index) for index in batch.tolist()])
        feature = counter.feature(thumbnails.to(counter.device), counter.recipe.clustering_feature)
        centred = feature - (mean := feature.mean(dim=(1, 2), keepdim=True))  # [B, h, w, C]
        rows.append(torch.cat([mean[:, 0, 0], centred.square().mean(dim=(1, 2)).sqrt()], dim=1))
    return torch.cat(rows).cpu().numpy()


def cluster(descriptors: np.ndarray, recipe: Recipe) -> np.ndarray:
    """K labels, none of them unused."""
    if not np.isfinite(descriptors).all():
        raise TrainingFailure("diverged: the images' descriptors are not finite")
    K, seed = recipe.K, recipe.seed
    neighbours = min(10, len(descriptors) - 1)
    method = {
        "kmeans": KMeans(K, n_init=4, random_state=seed),
        "gmm": GaussianMixture(K, covariance_type="diag", random_state=seed),
        "spectral": SpectralClustering(
            K, affinity="nearest_neighbors", n_neighbors=neighbours, random_state=seed
        ),
    }[recipe.dsdd.method]
    pca = PCA(min(recipe.dsdd.dimensions, *descriptors.shape), svd_solver="full")
    with warnings.catch_warnings(action="ignore"):  # about duplicates and unused labels
        labels = method.fit_predict(pca.fit_transform(descriptors.astype(np.float64)))
    for unused in np.setdiff1d(np.arange(K), labels):
        labels[np.flatnonzero(labels == np.bincount(labels).argmax())[0]] = unused
    return labels.astype(np.int64)


def random_labels(images: int, recipe: Recipe) -> np.ndarray:
    """The control: K groups of equal size that mean nothing."""
    return np.random.default_rng([recipe.seed, recipe.K]).permutation(images) % recipe.K


def relabel(labels: np.ndarray, previous: np.ndarray, K: int) -> np.ndarray:
    """Rename the groups of `labels` for the greatest agreement with `previous` (Kuhn-Munkres)."""
    agreement = np.bincount(labels * K + previous, minlength=K * K).reshape(K, K)
    return linear_sum_assignment(agreement, maximize=True)[1][labels]
