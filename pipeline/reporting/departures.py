"""How a report's runs differ from the paper's recipe."""

import math
from typing import Any

from ..config.settings import PAPERS_METHOD, for_source
from .record import Record

PAPERS_RECIPE: dict[str, dict[str, Any]] = {
    "train": {
        "epochs": 150,
        "iterations": 100,
        "crop": 320,
        "batch": 1,
        "optimizer": "adam",
        "lr": 1e-5,
        "inner_lr": 1e-5,
        "weight_decay": 1e-4,
        "schedule": "constant",
        "settling": 0,
        "clip": False,
        "over_heads": 0,
        "over_gaps": 0,
        "jitter": True,
        "density_loss": "squared",
        "density_weight": 1,
        "validate_from": 1,
        "validate_every": 1,
    },
    "network": {
        "width": 128,
        "channels": 256,
        "dropout": 0.5,
        "scaled_logits": False,
        "gain": 1,
        "output": "relu",
    },
}


def departures(record: Record, source: str) -> list[str]:
    """Each of the `paper` profile's settings that is not the paper's, with both values."""
    if record.profile != "paper":
        return []
    return [
        f"{section}.{name} {_shown(used)} ({_shown(value)})"
        for section, values in PAPERS_RECIPE.items()
        for name, value in values.items()
        if (used := _used(record, section, source).get(name, value)) != value
    ]


def trained_sources(record: Record) -> list[str]:
    return list(dict.fromkeys(run.source for run in record.runs))


def shortened_sources(record: Record) -> list[str]:
    """Those under `shorten`, or for which `paper` has fewer steps or smaller crops."""

    def is_short(source: str) -> bool:
        if record.profile != "paper":
            return any(record.settings["shorten"].values())
        used, papers = _used(record, "train", source), PAPERS_RECIPE["train"]
        return any(
            math.prod(used[name] or papers[name] for name in names)
            < math.prod(papers[name] for name in names)
            for names in (("epochs", "iterations"), ("crop",))
        )

    return list(filter(is_short, trained_sources(record)))


def _used(record: Record, section: str, source: str) -> dict[str, Any]:
    profile = record.settings["profiles"][record.profile]
    own = profile["methods"].get(PAPERS_METHOD, {}).get(section, {})
    shorten = {name: value for name, value in record.settings["shorten"].items() if value}
    return profile[section] | for_source(source, own) | shorten


def _shown(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value).lower()
