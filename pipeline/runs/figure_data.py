"""Takes from finished runs what Figures 4 to 6 show, for the first seed."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..config.experiments import HEADLINES
from ..datasets.density import density_map
from ..datasets.samples import Sample
from ..images.cells import per_pixel
from ..methods._loading import load_model
from ..model.counter import Counter
from ..reporting.feature_figures import Scene
from ..support.files import read_json
from ..training.cache import FeatureCache
from ..training.predict import head_map
from .inputs import ensure_cached
from .plan import Entry
from .project import Project
from .run import CLUSTERS, MODEL

QUANTILES = (0.25, 0.6, 0.95)  # of the target's counts: the images are not picked by their error


class FigureData:
    def __init__(self, project: Project, main: Entry) -> None:
        self.project, self.main, self.folder = project, main, project.outputs / "results"

    def embeddings(self) -> dict[str, dict[str, Any]]:
        return read_json(self.folder / "embeddings.json")

    def density_scenes(self) -> list[Scene]:
        """True and predicted heads per pixel, on an unseen target if there is one."""
        main = self.main
        if main.run.imported or not main.targets:
            return []
        target = min(main.targets, key=lambda target: target in main.source.split("+"))
        (split,) = self.project.catalog.splits(target, "test")
        ranked = sorted(split.samples, key=lambda sample: len(sample.points))
        models: dict[str, Path] = {HEADLINES.get(main.variant, main.variant): main.run.path(MODEL)}
        models |= {path.stem: path for path in self.folder.glob("*.safetensors")}
        counters = {title: load_model(path) for title, path in models.items()}
        heading = " → ".join(map(self.project.catalog.title, (main.source, target)))
        scenes, density = [], main.run.recipe.density
        for sample in dict.fromkeys(ranked[int(share * len(ranked))] for share in QUANTILES):
            maps = {"Truth": density_map(sample.points, sample.size, density.kernel, density.sigma)}
            for title, counter in counters.items():
                cells = head_map(counter, self._input(counter, sample))
                maps[title] = per_pixel(cells, counter.cell, sample.size)
            scenes.append(Scene(f"{heading}: {sample.name}", sample.pixels(sample.size), maps))
        return scenes

    def _input(self, counter: Counter, sample: Sample) -> np.ndarray:
        cache = FeatureCache(self.project.store, counter.recipe)
        ensure_cached(cache, [(sample, sample.size)], self.project.settings.compute)
        return cache.load(sample)

    @torch.inference_mode()
    def feature_scene(self) -> Scene | None:
        """The source's training image of median count, re-encoded by its own sub-domain's set."""
        run = self.main.run
        if run.imported or run.recipe.branches != "both":
            return None
        by_content = dict(zip(run.read(CLUSTERS)["contents"], run.chosen_labels, strict=True))
        samples = [
            s for split in run.source.train for s in split.samples if s.content in by_content
        ]
        sample = sorted(samples, key=lambda sample: len(sample.points))[len(samples) // 2]
        counter = load_model(run.path(MODEL))
        x = torch.from_numpy(self._input(counter, sample))[None]
        maps = {
            name: counter.feature(x, name, by_content[sample.content])[0].mean(dim=2).numpy()
            for name in ("z_tilde", "f_tilde")
        }
        return Scene(sample.name, sample.pixels(sample.size), maps)
