"""Builds the catalog from the folders that the settings name."""

from pathlib import Path

from PIL.Image import Image

from ..config.settings import Settings
from ..images.decoding import upright_size
from ..images.scaling import Size, cap_area, cap_side
from ..support.errors import UserError
from ..support.progress import say
from .benchmarks import TITLES, find_benchmarks
from .catalog import Catalog, Dataset
from .checking import Cap, checked_samples
from .folder import read_folder
from .generated.scenes import DOMAINS, ensure_scenes
from .samples import Split


def build_catalog(settings: Settings, store: Path, root: Path = Path()) -> Catalog:
    data = settings.data

    def own_size(image: Image) -> Size:
        return cap_area(upright_size(image), data.megapixels)

    def benchmark_size(image: Image) -> Size:
        return cap_side(upright_size(image), data.long_side)

    if scenes := settings.active.scenes:
        folders = {role: ensure_scenes(store, domain, scenes) for role, domain in DOMAINS.items()}
        datasets = {role: Dataset(d.name, d.name.capitalize()) for role, d in DOMAINS.items()}
    else:
        folders = find_benchmarks(root / data.root)
        for path in folders.values():
            if not path.resolve().is_relative_to((root / data.root).resolve()):
                say(f"{path} is linked, so after changing it run `dvc repro -sf density` yourself")
        folders |= {name: root / own.path for name, own in data.own.items()}
        datasets = {role: Dataset(role, TITLES.get(role, role)) for role in settings.targets}
    for role, path in folders.items():
        cap = own_size if role in data.own else benchmark_size
        datasets[role] = _read(datasets[role], path, cap, is_source=role in settings.sources)
    return Catalog(datasets)


def _read(dataset: Dataset, path: Path, cap: Cap, is_source: bool) -> Dataset:
    folder = read_folder(path)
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
