"""Caches the network's input for every image: a frozen encoder's features, or the pixels."""

from pipeline.runs.inputs import ensure_cached
from pipeline.runs.plan import resolved_recipe
from pipeline.runs.project import Project, run_stage
from pipeline.support.files import write_json
from pipeline.training.cache import FeatureCache, thumbnails, whole_images


def main(project: Project) -> None:
    settings = project.settings
    datasets = [project.catalog.datasets[role] for role in settings.targets]
    cache = FeatureCache(project.store, resolved_recipe(settings, "other", 0))
    views = whole_images(split for dataset in datasets for split in dataset.splits.values())
    views += thumbnails((d.train for d in datasets if d.train), settings.dsdd.thumbnail)
    ensure_cached(cache, views, settings.compute)
    size = sum(cache.bytes_for(size) for _, size in views)
    manifest = {"cache": cache.folder.name, "files": len(views), "bytes": size}
    write_json(project.outputs / "features.json", manifest)


if __name__ == "__main__":
    run_stage(main)
