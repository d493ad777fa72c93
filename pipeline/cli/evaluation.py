"""`dgcc evaluate`."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..counting.counter import CrowdCounter
from ..counting.crowd import Crowd
from ..datasets.folder import Folder, Labelled
from ..datasets.formats.annotation import Annotation
from ..datasets.placement import looks_sideways, upright_points
from ..images.decoding import IMAGE_SUFFIXES, opened, orientation
from ..reporting.localisation import count_matches, match_scores
from ..reporting.metrics import METRICS
from ..support.console import say, track
from ..support.errors import UserError
from ..support.extras import needing_the_extra
from ..support.outputs import (
    STDOUT,
    check_not_labels,
    check_outputs,
    csv_output,
    is_stdout,
    printable,
)

WORST = 5
PLOT_SUFFIXES = (".png", ".svg", ".pdf")

Matches = tuple[int, int]  # an image's marks, and those that lie on a head


class Score(NamedTuple):
    image: str
    truth: int
    predicted: float


@dataclass(frozen=True)
class Evaluation:
    folder: Folder
    split: str | None
    csv: Path | None
    plot: Path | None
    as_json: bool
    radius: float  # within which a mark may match a head, in pixels

    def check(self, models: Iterable[Path]) -> None:
        """Refuses bad labels and harmful outputs, before the model loads."""
        self.folder.require_counts()
        self._scored()
        csv, plot = self.csv, self.plot
        inputs = [note.file for note in self.folder.everything.values()]
        inputs += [f for f in self.folder.files if f.suffix not in (".csv", ".svg", ".pdf")]
        check_outputs([csv, plot, STDOUT if self.as_json else None], [*inputs, *models])
        check_not_labels(csv, own=",".join(Score._fields).encode())
        if csv and csv.suffix.lower() in IMAGE_SUFFIXES | {".safetensors"}:
            raise UserError(f"{csv}: name a file for the counts, as in scores.csv")
        if plot:
            with needing_the_extra("--plot"):
                from ..reporting.scatter import CREATOR
            check_not_labels(plot, own=b"(?s).*" + CREATOR.encode())
            if plot.suffix.lower() not in PLOT_SUFFIXES:
                raise UserError(f"{plot}: name a .png, .svg or .pdf file for the plot")
            is_inside = plot.resolve().is_relative_to(self.folder.path.resolve())
            if is_inside and plot.suffix.lower() in IMAGE_SUFFIXES:
                raise UserError(
                    f"{plot}: it would pass for an unlabelled photo of {self.folder.path}. "
                    "Save it elsewhere, or as .svg."
                )

    def run(self, counter: CrowdCounter) -> None:
        split, labelled = self._scored()
        scores, matches = self._count(counter, labelled)
        report = {"split": split, "images": len(scores), "skipped": len(self.folder.skipped)}
        report |= {"format": self.folder.format} | _summary(scores)
        if not self.folder.why_counts_only and (heads := sum(score.truth for score in scores)):
            marks, matched = np.sum(matches, axis=0).tolist()
            report |= {"radius": self.radius} | match_scores(matched, marks, heads)
        (say if is_stdout(self.csv) else print)(
            json.dumps(report) if self.as_json else _text(report)
        )
        if self.plot:
            from ..reporting.scatter import save_scatter

            _, truth, predicted = zip(*scores, strict=True)
            save_scatter(truth, predicted, _headline(report), self.plot)

    def _scored(self) -> tuple[str, Labelled]:
        folder = self.folder
        splits = folder.splits | {"all": folder.everything}
        split = self.split or (None if folder.seeded else folder.scoring_split) or "all"
        if split not in splits:
            raise UserError(f"{folder.path}: it has no split {split}, only {', '.join(splits)}")
        return split, splits[split]

    def _count(
        self, counter: CrowdCounter, labelled: Labelled
    ) -> tuple[list[Score], list[Matches]]:
        """A photo that cannot be read is named, and the others still reach the CSV file."""
        counts_only = self.folder.why_counts_only

        def attempt(image: Path) -> tuple[Score, Matches] | UserError:
            name, note = image.relative_to(self.folder.path).as_posix(), labelled[image]
            try:
                crowd = counter.analyse(image)
                matches = (0, 0) if counts_only else self._matches(crowd, note, image)
            except UserError as error:
                return error
            return Score(name, note.count, round(crowd.count, 3)), matches

        scores, matches = [], []
        results = counter.map(attempt, labelled)
        with csv_output(self.csv, Score._fields) as add:
            for result in track(results, "evaluate", len(labelled)):
                if isinstance(result, UserError):
                    say(printable(f"error: {result}"))
                else:
                    add(result[:1])
                    scores.append(result[0])
                    matches.append(result[1])
        if failed := len(labelled) - len(scores):
            raise UserError(
                f"{failed} of {len(labelled)} photos could not be counted, so there is no score. "
                "Mend them, or remove them with their labels."
            )
        return scores, matches

    def _matches(self, crowd: Crowd, note: Annotation, image: Path) -> Matches:
        turn = 1
        if looks_sideways(note, crowd.original):
            with opened(image) as photo:
                turn = orientation(photo)
        heads = upright_points(note, crowd.original, turn, image)
        return len(crowd.points), count_matches(crowd.points, heads, self.radius)


def _summary(scores: list[Score]) -> dict[str, Any]:
    errors = np.array([score.predicted - score.truth for score in scores])
    summary = {name: round(float(metric(errors)), 2) for name, metric in METRICS.items()}
    worst = sorted(scores, key=lambda score: -abs(score.predicted - score.truth))[:WORST]
    return summary | {
        "bias": round(float(errors.mean()), 2),
        "worst": [score._asdict() for score in worst],
    }


def _headline(report: dict[str, Any]) -> str:
    return "MAE {mae:.2f}, RMSE {rmse:.2f} on {images} images ({split})".format(**report)


def _text(report: dict[str, Any]) -> str:
    skipped = [f"Unlabelled photos left out: {report['skipped']}"] if report["skipped"] else []
    marks = (
        "Marks within {radius:g} px: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}"
    )
    worst = (
        f"{s['truth']:8} {s['predicted']:10.1f}  {printable(s['image'])}" for s in report["worst"]
    )
    return "\n".join(
        [
            _headline(report),
            f"Bias {report['bias']:+.2f} people per image (predicted minus true)",
            *([marks.format(**report)] if "f1" in report else []),
            printable(f"Labels: {report['format']}"),
            *skipped,
            "\n   truth  predicted  worst images",
            *worst,
        ]
    )
