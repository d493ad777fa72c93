"""Reads every dataset at hand, and writes its density maps."""

import shutil

from pipeline.datasets.benchmarks import no_source
from pipeline.datasets.cataloguing import build_catalog
from pipeline.datasets.density import write_density
from pipeline.datasets.samples import outside
from pipeline.runs.project import Project, run_stage


def main(project: Project) -> None:
    settings, folders = project.settings, project.dataset_folders
    shutil.rmtree(project.catalog_file.parent, ignore_errors=True)
    root = (project.home / settings.data.root).resolve()
    for role, path in folders.items():
        if not (
            settings.active.scenes
            or role in settings.data.own
            or path.resolve().is_relative_to(root)
        ):
            print(f"{path} is linked, so after changing it run `dvc repro -sf density` yourself")
    catalog = build_catalog(settings, folders)
    if not any(catalog.has(source, "train") for source in settings.sources):
        raise no_source(settings.data.root)
    for dataset in catalog.datasets.values():
        if not dataset.splits:
            print(f"{dataset.name}: not found below {settings.data.root}; its cells are not run")
        for split in filter(None, [dataset.train, dataset.test]):
            write_density(project.density_file(split, settings.density), split, settings.density)
            images, heads = len(split.samples), sum(split.counts)
            moved = sum(int(outside(sample.points, sample.size).sum()) for sample in split.samples)
            print(f"{split.name}: {images} images, {heads} heads, {moved} moved inside the image")
    catalog.save(project.catalog_file, folders)


if __name__ == "__main__":
    run_stage(main)
