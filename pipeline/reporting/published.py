"""Figures printed by Du, Deng and Shi (AAAI 2023), and MPCount's by Peng and Chan (CVPR 2024)."""

import csv
import functools
from dataclasses import dataclass
from pathlib import Path

from ..config.experiments import Pair

MARKS = {
    "†": "Published figures only: not trained here.",
    "‡": "Adapts to the target's images, which the other methods never see.",
    "§": "A later result, from Peng and Chan, CVPR 2024.",
}


@dataclass(frozen=True)
class Published:
    scores: dict[str, float]  # by metric
    adapts: bool
    later: bool


def published(table: str, row: str, pair: Pair) -> Published | None:
    return _figures().get((table, row, pair))


@functools.cache
def _figures() -> dict[tuple[str, str, Pair], Published]:
    figures = {}
    for line in csv.DictReader(Path(__file__).with_suffix(".csv").read_text("utf-8").splitlines()):
        later = line["table"] == "later"
        scores = {metric: float(line[metric]) for metric in ("mae", "rmse") if line[metric]}
        key = f"table{1 if later else line['table']}", line["row"], (line["source"], line["target"])
        figures[key] = Published(scores, "adapts" in line["note"], later)
    return figures
