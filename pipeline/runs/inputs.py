"""Makes the density files and cached inputs that jobs read, where they are missing or damaged."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..config.settings import Compute
from ..datasets.density import holds_density, write_density
from ..datasets.samples import Sample
from ..support.console import say, track
from ..support.errors import UserError
from ..support.files import atomic, file_digest, require_space
from ..training.cache import FeatureCache, View, whole_images
from .run import MODEL, Job

MOST_AT_ONCE = 16  # decoded photos in memory


def ensure_inputs(jobs: Sequence[Job], compute: Compute) -> None:
    learning = [job.run for job in jobs if job.embeds or not job.run.has(MODEL)]
    files = {
        path: (split, run.recipe.density)
        for run in learning
        for path, split in zip(run.source.density, run.source.train, strict=True)
    }
    for path, (split, density) in files.items():
        if not holds_density(path, split):
            if not path.is_relative_to(jobs[0].run.store):
                raise UserError(f"{path}: missing or damaged; `dvc repro density` restores it")
            write_density(path, split, density)
    for folder, cache in {job.run.cache.folder: job.run.cache for job in jobs}.items():
        views = {view for run in learning if run.cache.folder == folder for view in run.views()}
        targets = (s for job in jobs if job.run.cache.folder == folder for s in job.targets)
        ensure_cached(cache, views.union(whole_images(targets)), compute)


def ensure_cached(cache: FeatureCache, views: Iterable[View], compute: Compute) -> None:
    """Encode and save each missing view. An interrupted call keeps what it finished."""
    if not (missing := cache.missing(views)):
        return
    from ..model.devices import list_devices  # torch is slow to import
    from ..model.parallel import parallel_map

    size = sum(cache.bytes_for(size) for _, size in missing)
    require_space(cache.folder, size, "the cached inputs")
    say(f"features: {len(missing)} new files, {size / 1e9:.2f} GB")
    device = list_devices(compute.device)[0]
    preprocess = cache.preprocessor(device, compute.encoder_folder)

    def save(view: View) -> None:
        sample, size = view
        require_unchanged(sample.photo)
        with atomic(cache.path(sample, size)) as scratch:
            np.save(scratch, preprocess(sample.pixels(size)))

    list(track(parallel_map(save, missing, MOST_AT_ONCE, device), "features", len(missing)))


def require_unchanged(photo: Sample) -> None:
    if not (photo.path.is_file() and file_digest(photo.path) == photo.content):
        raise UserError(f"{photo.path}: missing or changed since the density stage read it")
