"""Results with known errors."""

import numpy as np
import pandas as pd

from pipeline.config.experiments import Experiments
from pipeline.config.settings import Settings, read_yaml
from pipeline.reporting.record import COLUMNS, Record, Results
from tests import tiny

EXPERIMENTS = read_yaml(Experiments, tiny.ROOT / "experiments.yaml")
IMAGES = ["=1+1.jpg", "a|b.jpg", "NA", "'-x.jpg", *(f"{i}.jpg" for i in range(16))]


def results(
    handicaps, seeds=(0, 1, 2), profile="fast", failures=None, silhouettes=None, overrides=None
):
    """On image i and seed s, a variant errs by i + s + its handicap, give or take 1."""
    names = dict(
        zip(["sha", "shb", "qnrf", "nwpu"], ["rally", "street", "stadium", "festival"], strict=True)
    )
    names = names if profile == "demo" else {role: role for role in names}
    rows, runs = [], []
    for variant, handicap in handicaps.items():
        for source, target in [("sha", "shb"), ("shb", "sha")]:
            for seed in seeds:
                failure = (failures or {}).get((variant, seed))
                runs.append(
                    {
                        "variant": variant,
                        "source": source,
                        "seed": seed,
                        "run": f"{variant}{seed}",
                        "failure": failure,
                        "chosen_epoch": 1,
                        "silhouette": (silhouettes or {}).get(variant),
                    }
                )
                wobble = 0 if variant == "ours" else np.resize([1, -1], len(IMAGES))
                errors = 5 + np.arange(len(IMAGES)) + seed + handicap + wobble
                key = variant, names[source], seed, names[target]
                if not failure:
                    rows += [
                        (*key, name, 100, 100.0 - e) for name, e in zip(IMAGES, errors, strict=True)
                    ]
    present = {"sha": 1, "shb": 1, "qnrf": 0, "nwpu": 0}
    settings = read_yaml(Settings, tiny.ROOT / "params.yaml").overridden(
        {"profile": profile, "seeds": list(seeds)} | (overrides or {}), "test"
    )
    record = Record(
        settings=settings.model_dump(mode="json"),
        sources=settings.sources,
        datasets={
            role: {
                "name": name,
                "title": name.upper(),
                "scored_on": "test",
                "train": 30 * present[role],
                "test": 20 * present[role],
            }
            for role, name in names.items()
        },
        experiments=EXPERIMENTS,
        runs=runs,
    )
    return Results(record, pd.DataFrame(rows, columns=COLUMNS))
