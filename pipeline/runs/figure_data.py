"""Takes from finished runs what Figures 4 to 6 show."""

from collections.abc import Sequence
from typing import Any

import torch

from ..config.experiments import OURS
from ..datasets.density import density_map, per_pixel
from ..methods._loading import load_model
from ..reporting.feature_figures import Scene
from ..training.predict import head_map
from .plan import Entry
from .project import Project
from .run import CLUSTERS, EMBEDDING, MODEL

RIVALS = {"man": "MAN", "baseline": "Baseline"}  # Figure 5 shows the first that has run
QUANTILES = (0.25, 0.6, 0.95)  # of the target's counts: the images are not picked by their error


class FigureData:
    """From each variant's first seed."""

    def __init__(self, project: Project, entries: Sequence[Entry]) -> None:
        self.project, seed = project, project.settings.seeds[0]
        self.entries = [e for e in entries if e.run.recipe.seed == seed and e.run.has(MODEL)]
        self.ours = next(entry for entry in self.entries if entry.variant == OURS)

    def embeddings(self) -> dict[str, dict[str, Any]]:
        tables = [table for table in self.project.experiments.tables.values() if table.embed]
        labels = {variant: label for table in tables for label, variant in table.rows.items()}
        return {
            f"{labels[entry.variant]}, {self.project.catalog.title(entry.source)}": embedding
            for entry in self.entries
            if entry.job.embeds and entry.run.has(EMBEDDING)
            if (embedding := entry.run.read(EMBEDDING))
        }

    def density_scenes(self) -> list[Scene]:
        """True and predicted heads per pixel, on an unseen target if there is one."""
        ours = self.ours
        if not ours.targets:
            return []
        target = min(ours.targets, key=lambda target: target in ours.source.split("+"))
        (split,) = self.project.catalog.splits(target, "test")
        ranked = sorted(split.samples, key=lambda sample: len(sample.points))
        peers = {e.variant: e.run for e in self.entries if e.source == ours.source}
        rivals = [(title, peers[variant]) for variant, title in RIVALS.items() if variant in peers]
        runs = dict([("Ours", ours.run), *rivals[:1]])
        counters = {title: load_model(run.folder / MODEL) for title, run in runs.items()}
        heading = " → ".join(map(self.project.catalog.title, (ours.source, target)))
        scenes, density = [], ours.run.recipe.density
        for sample in dict.fromkeys(ranked[int(share * len(ranked))] for share in QUANTILES):
            truth = density_map(sample.points, sample.size, density.kernel, density.sigma)
            maps = {"Truth": truth}
            for title, run in runs.items():
                if run.cache.path(sample, sample.size).exists():
                    cells = head_map(counters[title], run.cache.load(sample))
                    maps[title] = per_pixel(cells, counters[title].cell, sample.size)
            scenes.append(Scene(f"{heading}: {sample.name}", sample.pixels(sample.size), maps))
        return scenes

    @torch.inference_mode()
    def feature_scene(self) -> Scene | None:
        """The source's training image of median count, re-encoded by its own sub-domain's set."""
        run = self.ours.run
        if run.recipe.branches != "both":
            return None
        by_content = dict(zip(run.read(CLUSTERS)["contents"], run.chosen_labels, strict=True))
        samples = [
            s for split in run.source.train for s in split.samples if s.content in by_content
        ]
        sample = sorted(samples, key=lambda sample: len(sample.points))[len(samples) // 2]
        counter, x = load_model(run.folder / MODEL), torch.from_numpy(run.cache.load(sample))[None]
        maps = {
            name: counter.feature(x, name, by_content[sample.content])[0].mean(dim=2).numpy()
            for name in ("z_tilde", "f_tilde")
        }
        return Scene(sample.name, sample.pixels(sample.size), maps)
