"""Reads every dataset at hand, and writes its density maps."""

from pipeline.datasets.benchmarks import no_source
from pipeline.datasets.cataloguing import build_catalog
from pipeline.datasets.density import ensure_density
from pipeline.datasets.samples import outside
from pipeline.runs.project import Project, project_root, run_stage
from pipeline.support.files import write_json


def main(project: Project) -> None:
    settings, manifest = project.settings, {}
    catalog = build_catalog(settings, project.store, project_root())
    if not any(catalog.has(source, "train") for source in settings.sources):
        raise no_source(settings.data.root)
    for dataset in catalog.datasets.values():
        if not dataset.splits:
            print(f"{dataset.name}: not found below {settings.data.root}; its cells are not run")
        for split in filter(None, [dataset.train, dataset.test]):
            images, heads = len(split.samples), sum(split.counts)
            moved = sum(int(outside(sample.points, sample.size).sum()) for sample in split.samples)
            file = project.pointer(ensure_density(project.store, split, settings.density))
            manifest[split.name] = {
                "file": file,
                "images": images,
                "heads": heads,
                "moved_inside": moved,
            }
            print(f"{split.name}: {images} images, {heads} heads, {moved} moved inside the image")
    catalog.save(project.outputs / "catalog.json")
    write_json(project.outputs / "density.json", manifest)


if __name__ == "__main__":
    run_stage(main)
