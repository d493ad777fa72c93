"""Makes the density files and cached inputs that jobs read, where they are missing."""

from collections.abc import Iterable, Sequence

from ..config.settings import Compute
from ..datasets.density import ensure_density
from ..training.cache import FeatureCache, View, whole_images
from .run import Job


def ensure_inputs(jobs: Sequence[Job], compute: Compute) -> None:
    for run in (job.run for job in jobs):
        for split in run.source.train:
            ensure_density(run.store, split, run.recipe.density)
    for folder, cache in {job.run.cache.folder: job.run.cache for job in jobs}.items():
        sharing = (job for job in jobs if job.run.cache.folder == folder)
        views = {view for job in sharing for view in job.run.views() + whole_images(job.targets)}
        ensure_cached(cache, views, compute)


def ensure_cached(cache: FeatureCache, views: Iterable[View], compute: Compute) -> None:
    if missing := cache.missing(views):
        from .encoding import encode_and_save  # torch is slow to import

        encode_and_save(cache, missing, compute)
