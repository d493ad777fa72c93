"""Fills the feature cache."""

import numpy as np

from ..config.settings import Compute
from ..model.devices import list_devices, parallel_map
from ..model.preprocess import Preprocessor
from ..support.files import atomic, require_space
from ..support.progress import say, track
from ..training.cache import FeatureCache, View

MOST_AT_ONCE = 16  # decoded photos in memory


def encode_and_save(cache: FeatureCache, views: list[View], compute: Compute) -> None:
    """Encode and save each view. An interrupted call keeps what it finished."""
    sizes = [cache.bytes_for(size) for _, size in views]
    require_space(cache.folder, sum(sizes), "the cached inputs")
    say(f"features: {len(views)} new files, {sum(sizes) / 1e9:.2f} GB")
    preprocess = Preprocessor(
        cache.encoder, list_devices(compute.device)[0], compute.encoder_folder
    )

    def save(view: View) -> None:
        sample, size = view
        with atomic(cache.path(sample, size)) as scratch:
            np.save(scratch, preprocess(sample.pixels(size)))

    list(track(parallel_map(save, views, MOST_AT_ONCE), "features", len(views)))
