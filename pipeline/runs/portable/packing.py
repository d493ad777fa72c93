"""Writes a pack: a zip file in parts, their index, and the script that runs it."""

import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import save_file

from ...datasets.catalog import Catalog
from ...datasets.samples import Sample, Split
from ...model.pretrained import FILE, PINNED, REPOSITORIES, weights_file
from ...recipe import Encoder
from ...support.code import PACKAGE
from ...support.errors import UserError
from ...support.files import copy, file_digest, write_json
from ..inputs import require_unchanged
from ..project import Project
from ..run import Job
from . import packages, script
from .manifest import CATALOG, MANIFEST, Manifest, PackedJob, encoder_folder

MOST_PARTS = 9999


def write_pack(
    project: Project,
    jobs: Sequence[Job],
    folder: Path,
    part_bytes: int,
    pythons: Sequence[str],
    processor: str,
) -> list[Path]:
    """Returns the parts. It carries packages for each of `pythons`."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} exists, so nothing was written; name a new folder")
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    recipes = [job.run.recipe for job in jobs]
    carried = packages.beyond_the_usual(recipes)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        made, pack, archive = (Path(scratch, name) for name in ("made", "pack", "archive"))
        platforms = {script.platform_name("linux", processor, p): p for p in pythons}
        for name, python in platforms.items():
            packages.fetch(carried, python, processor, made / script.PACKAGES / name)
        pins: dict[str, tuple[str, str]] = {}
        for encoder in {encoder_folder(r.encoder): r.encoder for r in recipes}.values():
            pins |= _add_weights(encoder, project.settings.compute.encoder_folder, made)
        images = _add_catalog(project.catalog, jobs, made)
        manifest = Manifest(
            settings=project.settings, jobs=list(map(PackedJob.of, jobs)), pins=pins
        )
        write_json(made / MANIFEST, manifest.model_dump(mode="json"))
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
            for name, path in (_files(made) | _code() | images).items():
                zipped.write(path, name)
        parts = _split(archive, part_bytes, pack)
        index = {
            "version": script.VERSION,
            "runs": [job.label for job in jobs],
            "usual": packages.USUAL,
            "carried": carried,
            "platforms": list(platforms),
            "parts": {part.name: script.checksum(part) for part in parts},
        }
        write_json(pack / script.INDEX, index)
        copy(Path(script.__file__), pack / "run.py")
        pack.replace(folder)
    return [folder / part.name for part in parts]


def _add_weights(encoder: Encoder, folder: Path | None, made: Path) -> dict[str, tuple[str, str]]:
    """A VGG goes without its classifier, nine tenths of its file, and so needs another pin."""
    if not (encoder.from_timm or encoder.name in REPOSITORIES):
        return {}
    whole, packed = weights_file(encoder, folder), made / encoder_folder(encoder) / FILE
    packed.parent.mkdir(parents=True)
    if encoder.from_timm or encoder.cached:
        shutil.copyfile(whole, packed)
        return {}
    with safe_open(whole, "numpy") as file:
        names = [name for name in file.keys() if name.startswith("features.")]  # noqa: SIM118
        save_file({name: file.get_tensor(name) for name in names}, packed)
    repository = REPOSITORIES[encoder.name]
    if encoder.revision or repository not in PINNED:
        return {}
    return {repository: (PINNED[repository][0], file_digest(packed))}


def _add_catalog(catalog: Catalog, jobs: Sequence[Job], made: Path) -> dict[str, Path]:
    """Of the splits that the jobs read. Returns their images, by their names in the pack."""
    read, images = {split for job in jobs for split in job.splits}, {}

    def moved(sample: Sample) -> Sample:
        require_unchanged(sample)
        images[name := f"images/{sample.content}{sample.path.suffix}"] = sample.path
        return replace(sample, path=Path(name))

    def packed(split: Split) -> Split | None:
        return Split(split.name, tuple(map(moved, split.samples))) if split in read else None

    datasets = {
        role: replace(dataset, **{part: packed(s) for part, s in dataset.splits.items()})  # type: ignore[arg-type]
        for role, dataset in catalog.datasets.items()
    }
    Catalog(datasets).save(made / CATALOG, {})
    return images


def _files(folder: Path) -> dict[str, Path]:
    return {p.relative_to(folder).as_posix(): p for p in sorted(folder.rglob("*")) if p.is_file()}


def _code() -> dict[str, Path]:
    """With any data file that a user's own method keeps beside it."""
    return {
        f"pipeline/{name}": path
        for name, path in _files(PACKAGE).items()
        if not {"shipped", "__pycache__"} & set(name.split("/"))
    }


def _split(archive: Path, size: int, folder: Path) -> list[Path]:
    total = archive.stat().st_size
    if (count := -(-total // size)) > MOST_PARTS:
        raise UserError(f"{total / 1e6:.0f} MB make over {MOST_PARTS} parts; choose larger ones")
    parts = [folder / f"part-{number:04}" for number in range(1, count + 1)]
    folder.mkdir()
    with archive.open("rb") as file:
        for part in parts:
            part.write_bytes(file.read(min(size, total)))
    return parts
