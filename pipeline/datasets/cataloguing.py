"""Builds the catalog from the folders that the settings name."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from PIL.Image import Image

from ..config.settings import Settings
from ..images.decoding import upright_size
from ..images.scaling import Size, cap_area, cap_side, fitted
from ..support.errors import UserError
from .benchmarks import TITLES
from .catalog import Catalog, Dataset
from .checking import Cap, checked_samples
from .folder import Folder, Reading, read_folder
from .generated.scenes import DOMAINS, write_scenes
from .samples import Split


def build_catalog(settings: Settings, folders: Mapping[str, Path]) -> Catalog:
    data = settings.data

    def own_size(image: Image) -> Size:
        return cap_area(upright_size(image), data.megapixels)

    def benchmark_size(role: str, image: Image) -> Size:
        if data.fit_shanghaitech and role in ("sha", "shb"):
            return fitted(upright_size(image), data.fit_shanghaitech)
        return cap_side(upright_size(image), data.long_side)

    datasets = {role: Dataset(role, TITLES.get(role, role)) for role in settings.targets}
    if scenes := settings.active.scenes:
        for role, domain in DOMAINS.items():
            write_scenes(folders[role], domain, scenes)
            datasets[role] = Dataset(domain.name, domain.name.capitalize())
    for role, path in folders.items():
        own = data.own.get(role)
        if own and own.role == "backgrounds":
            datasets[role] = _backgrounds(role, path, own_size)
            continue
        folder = read_folder(
            path, Reading(own.label, own.empty, own.skip_unlabelled) if own else None
        )
        cap = own_size if own else partial(benchmark_size, role)
        datasets[role] = _parts(datasets[role], folder, cap, is_source=role in settings.sources)
    return Catalog(datasets)


def _backgrounds(name: str, path: Path, cap: Cap) -> Dataset:
    folder = read_folder(path, Reading(empty=True))
    folder.require_complete()
    samples = checked_samples(path, folder.everything, cap)
    if crowded := [sample.path for sample in samples if len(sample.points)]:
        raise UserError(f"{crowded[0]}: it has heads marked, and backgrounds must show nobody")
    return Dataset(name, name, train=Split(f"{name}-train", samples))


def _parts(dataset: Dataset, folder: Folder, cap: Cap, is_source: bool) -> Dataset:
    path = folder.path
    folder.require_complete()
    scored_on = "all" if folder.seeded and not is_source else folder.scoring_split
    if not (is_source or scored_on):
        raise UserError(f"{path}: a target needs a test or val split, or no splits at all")
    parts = {
        "train": folder.splits.get("train") if is_source else None,
        "test": folder.everything if scored_on == "all" else folder.splits.get(scored_on or ""),
        "withheld": dict.fromkeys(folder.withheld),
    }
    splits = {
        part: Split(f"{dataset.name}-{part}", checked_samples(path, images, cap))
        for part, images in parts.items()
        if images
    }
    return Dataset(dataset.name, dataset.title, scored_on or "test", **splits)
