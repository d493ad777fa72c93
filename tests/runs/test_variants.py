"""Every row's overrides change training in the way that its label says."""

import re
from dataclasses import replace

import pytest
import torch

from pipeline.config.experiments import Experiments
from pipeline.config.settings import read_yaml
from pipeline.methods import dgcc
from pipeline.methods._loading import load_model
from pipeline.runs.inputs import ensure_inputs
from pipeline.runs.plan import all_entries
from pipeline.runs.run import HISTORY, MODEL
from pipeline.training import subdomains
from pipeline.training.examples import Examples
from pipeline.training.shots import Shot
from tests import tiny
from tests.jobs import carry_out

VARIANTS = read_yaml(Experiments, tiny.ROOT / "experiments.yaml").variants
OURS = {
    "method": "dgcc", "terms": {"density", "rec", "orth"}, "passes": 8, "K": 4, "M": 1024, "N": 256,
    "hard": 2, "divisions": 6, "feature": "z", "clustering": "kmeans",
    "extras": set(), "batch": 1,
}  # fmt: skip
UNDIVIDED = {"divisions": 0, "feature": None, "clustering": None}
NO_MEMORY = {"M": None, "N": None, "hard": None}
OTHER = NO_MEMORY | UNDIVIDED | {"passes": 4}
MAN = OTHER | {"method": "man", "terms": {"instance", "regularisation"}}
EXTRAS = {"shots", "transport"}
PLUS = {"extras": EXTRAS, "batch": 2}
DIFFERENCES = {
    "ours": {},
    "bl": OTHER | {"method": "bl", "terms": {"bayesian"}},
    "dm-count": OTHER | {"method": "dm_count", "terms": {"count", "transport", "variation"}},
    "sasnet": OTHER | {"method": "sasnet", "terms": {"density", "confidence", "pyramid"}},
    "man": MAN,
    "dg-man": MAN | {"divisions": 6, "feature": "image", "clustering": "kmeans"},
    "baseline": OTHER | {"terms": {"density"}},
    "mldg": NO_MEMORY | {"terms": {"density"}, "feature": "image"},
    "di-branch": {"terms": {"density", "rec"}, "N": None, "feature": "image"},
    "no-rec": {"terms": {"density", "orth"}, "hard": None},
    "no-orth": {"terms": {"density", "rec"}},
    "no-rec-no-orth": {"terms": {"density"}, "hard": None},
    "no-hrr": {"hard": 0},
    "ssdd": {"divisions": 1, "feature": "image"},
    "random": UNDIVIDED,
    "ours+": PLUS,
    "plus-baseline": OTHER | PLUS | {"terms": {"density"}},
    "on-f": {"feature": "f"},
    "on-f-tilde": {"feature": "f_tilde"},
    "on-z-tilde": {"feature": "z_tilde"},
}


def promised(variant):
    if variant in DIFFERENCES:
        return OURS | DIFFERENCES[variant]
    said = {letter: int(number) for letter, number in re.findall(r"([KEMNS])(\d+)", variant)}
    K, clustering = said.get("K", 4), re.match("(gmm|spectral)?", variant)[0] or "kmeans"
    return OURS | {
        "K": K, "passes": 2 * K, "M": said.get("M", 1024), "N": said.get("N", 256),
        "hard": said.get("S", 2), "divisions": len(range(0, 6, said.get("E", 1))),
        "clustering": clustering,
    }  # fmt: skip


@pytest.fixture(scope="module")
def entries(tmp_path_factory, tiny_data):
    schedule = {"shorten.epochs": 6, "shorten.iterations": 1}
    project = tiny.project(tmp_path_factory.mktemp("variants"), tiny_data, "fast", schedule)
    found = {entry.variant: entry for entry in reversed(all_entries(project))}
    ensure_inputs([entry.job for entry in found.values()], project.settings.compute)
    return found


def record_calls(monkeypatch, owner, name):
    real, calls = getattr(owner, name), []
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a) or real(*a, **k))
    return calls


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_does_what_it_says(entries, variant, monkeypatch):
    job = replace(entries[variant].job, run=replace(entries[variant].run, outputs=None))
    for file in job.run.folder.glob("*"):  # another variant may share this run
        file.unlink()
    passes = record_calls(monkeypatch, torch.autograd, "grad")
    hard = record_calls(monkeypatch, dgcc, "hard_region_weights")
    features = [
        record_calls(monkeypatch, owner, "feature") for owner in (dgcc.Method, dgcc.Counter)
    ]
    crops = record_calls(monkeypatch, Examples, "_crop")
    transport = record_calls(monkeypatch, dgcc, "transport")
    classes = {"kmeans": "KMeans", "gmm": "GaussianMixture", "spectral": "SpectralClustering"}
    fits = {
        name: record_calls(monkeypatch, getattr(subdomains, kind), "fit_predict")
        for name, kind in classes.items()
    }
    run = carry_out(job, targets=(), embeds=False)
    counter, last = load_model(run.folder / MODEL), run.read(HISTORY)["epochs"][-1]
    clustering = max(reversed(fits), key=lambda name: len(fits[name]))  # the others use K-means too
    described = features[0] or features[1]
    kinds = {type(sample) for _, sample, *_ in crops}
    extras = {"shots": Shot in kinds, "transport": transport}
    observed = {
        "extras": {name for name, used in extras.items() if used},
        "batch": len(crops) / 6 / len(set(last["labels"])),
        "method": type(counter).__module__.rpartition(".")[2],
        "terms": set(last["losses"]),
        "passes": len(passes) / 6,
        "K": len(set(last["labels"])),
        "M": len(counter.dicm) if hasattr(counter, "dicm") else None,
        "N": counter.dscm.shape[1] if hasattr(counter, "dscm") else None,
        "hard": hard[0][2] if hard else None,
        "divisions": len(fits[clustering]),
        "feature": described[0][2] if described else None,
        "clustering": clustering if fits[clustering] else None,
    }
    on_shb = {"K": 3, "passes": 6} if entries[variant].source == "shb" else {}
    assert observed == promised(variant) | on_shb
