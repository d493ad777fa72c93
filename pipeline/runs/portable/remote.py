"""Trains and scores the runs of the unpacked pack that is the working directory."""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from ...config.settings import Settings
from ...datasets.catalog import Catalog
from ...support.console import say
from ...support.errors import UserError
from ...support.files import read_json
from .. import local
from ..inputs import ensure_inputs
from ..parcel import read_parcel, write_parcel
from ..run import Job
from .manifest import CATALOG, MANIFEST, Manifest, encoder_folder, finished

REPORT_SECONDS = 60


def main(options: Namespace) -> None:
    manifest, out = _manifest(), Path(options.out)
    jobs = _jobs(manifest, Path(options.work, "store"))
    overrides = {"compute.device": options.device, "compute.workers": options.workers}
    if options.threads is not None:
        overrides[f"profiles.{manifest.settings.profile}.resources.threads"] = options.threads
    settings = manifest.settings.overridden(overrides, "run.py")
    results = {run.run: run for run in read_parcel(out)} if out.exists() else {}

    def hand_in() -> None:
        """What the file held before stays in it."""
        results.update({job.run.folder.name: finished(job) for job in jobs.values() if job.is_done})
        write_parcel(out, list(results.values()))

    hand_in()
    chosen = [jobs[key] for key in dict.fromkeys(options.runs or jobs)]
    if pending := [job for job in chosen if not job.is_done]:
        pool = local.LocalPool(settings, work)
        where = f"on {', '.join(pool.devices)}, {pool.workers} at once"
        say(f"{len(pending)} of {len(chosen)} runs to do {where}")
        for _, group in groupby(pending, lambda job: job.run.recipe.encoder):
            alike = list(group)
            ensure_inputs(alike, with_weights(alike[0], settings).compute)
        reported = time.monotonic()
        for ended in pool.run(pending):
            for job, ending in ended:
                hand_in()
                say(f"  {job.label}: {job.outcome(ending)}")
            if time.monotonic() > reported + REPORT_SECONDS:
                reported = time.monotonic()
                _report(pending)
    if failed := [job.label for job in chosen if not job.is_done]:
        raise UserError(f"{', '.join(failed)} did not finish. The others' results are in {out}.")
    say(f"Finished. Bring {out} back, and give it to `dgcc import`.")


def work(job: Job, device: str, settings: Settings) -> None:
    local.work(job, device, with_weights(job, settings))


def with_weights(job: Job, settings: Settings) -> Settings:
    """Points the settings at the pack's copy of the job's encoder, and pins that copy."""
    from ...model.pretrained import PINNED  # torch is slow to import

    PINNED.update(_manifest().pins)
    folder = encoder_folder(job.run.recipe.encoder)
    return settings.overridden({"compute.encoder_folder": folder}, MANIFEST)


def _manifest() -> Manifest:
    return Manifest.model_validate(read_json(Path(MANIFEST)))


def _jobs(manifest: Manifest, store: Path) -> dict[str, Job]:
    roles = dict.fromkeys(read_json(Path(CATALOG)), Path.cwd())
    datasets = Catalog.load(Path(CATALOG), roles).datasets.values()
    splits = {split.name: split for dataset in datasets for split in dataset.splits.values()}
    jobs = {packed.key: packed.job(splits, store) for packed in manifest.jobs}
    for packed in manifest.jobs:
        if jobs[packed.key].run.folder.name != packed.run:
            raise UserError(
                f"{packed.key} is not the run that was packed, so its results would be refused. "
                f"If a file in {Path.cwd()} was changed, delete that folder."
            )
    return jobs


def _report(jobs: Sequence[Job]) -> None:
    if shares := [f"{job.label} {job.progress:.0%}" for job in jobs if 0 < job.progress < 1]:
        say(f"  {', '.join(shares)}")


if __name__ == "__main__":
    try:
        main(Namespace(**json.loads(sys.argv[1])))
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
