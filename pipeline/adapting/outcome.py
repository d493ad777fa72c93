"""What an adaptation achieved, in figures and in words."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

FEWEST_FRAMES = 6  # from which some can be spared for a check


class Check(NamedTuple):
    path: Path
    truth: int
    before: float
    after: float


@dataclass(frozen=True)
class Outcome:
    trained: int  # frames that the saved model learned from
    checks: list[Check]  # of frames that it had not trained on
    joined: bool  # whether those were trained on after the check

    @property
    def summary(self) -> str:
        lines = [f"Trained on {_frames(self.trained)}."]
        if not self.checks:
            lines += [f"That is too few to tell whether it helped: it takes {FEWEST_FRAMES}."]
            return "\n".join(lines)
        before = round(fmean(abs(check.before - check.truth) for check in self.checks), 1)
        after = round(fmean(abs(check.after - check.truth) for check in self.checks), 1)
        lines += [
            f"Mean error on {_frames(len(self.checks))} kept out of training: "
            f"{before} people before, {after} after."
        ]
        if self.joined:
            lines += ["After that check, they joined the last round of training."]
        if after >= before:
            lines += ["The result is no better. Keep the model that you had, or label more frames."]
        return "\n".join(lines)


def _frames(number: int) -> str:
    return f"{number} frame{'s' * (number != 1)}"
