"""From labelled frames and a trained model to a model for their camera."""

import contextlib
import math
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL.Image import Image

from ..counting.counter import SHIPPED_MODEL
from ..counting.export.writing import export
from ..counting.runtimes.torch_runtime import TorchRuntime
from ..datasets.checking import read_sample
from ..datasets.formats.annotation import Annotation
from ..datasets.samples import Sample
from ..images.decoding import upright_size
from ..images.scaling import Size, cap_area
from ..model.counter import Counter
from ..model.devices import tune
from ..model.file import save_model
from ..support.errors import TrainingFailure, UserError
from ..support.outputs import check_outputs, write_output
from .anchors import anchors
from .outcome import FEWEST_FRAMES, Check, Outcome
from .tuning import Tuner

STEPS_PER_ROOT, STEPS = 67, (120, 1000)  # of the frames' number; the fewest and most in all
SECOND_ROUND = 1 / 3  # its share of the steps
FEW_HEADS, LEAST_PACE, ANCHORS = 60, 0.15, 6  # fewer heads say little about what people look like
MOST_CHECKS = 20  # frames
TRAINING = 0.85  # its share of the time

Frames = Mapping[Path, Annotation]


def adapt(
    frames: Frames,
    out: Path,
    model: Path | None = None,
    *,
    test: Frames | None = None,
    steps: int | None = None,
    device: str = "auto",
    encoder: Path | None = None,
    report: Callable[[float], None] = lambda done: None,
) -> Outcome:
    """Writes `out`. It is checked on `test`, or else on some frames before it trains on them."""
    model = model or SHIPPED_MODEL.with_suffix(".safetensors")
    _check_request(frames, out, model)
    start = TorchRuntime(model, device, encoder)
    tune(None, start.counter.precision)

    def working_size(image: Image) -> Size:
        return cap_area(upright_size(image), start.about.megapixels)

    def read(frames: Frames) -> list[Sample]:
        return [read_sample(path, path.name, note, working_size) for path, note in frames.items()]

    samples = read(frames)
    if test:
        checked = _typical(read(test), MOST_CHECKS)
    else:
        spared = max(2, len(samples) // 5) if len(samples) >= FEWEST_FRAMES else 0
        checked = _typical(samples, min(spared, MOST_CHECKS))
    steps = steps or int(np.clip(STEPS_PER_ROOT * math.sqrt(len(samples)), *STEPS))
    second = math.ceil(SECOND_ROUND * steps)
    pace = float(np.clip(sum(len(s.points) for s in samples) / FEW_HEADS, LEAST_PACE, 1))
    pool = samples + anchors(ANCHORS * (pace < 1), start)
    tuner = Tuner(start.counter, start.preprocess)

    def train(frames: list[Sample], first: int, last: int, pace: float) -> None:
        def stepped(done: float) -> None:
            report(TRAINING * (first + done * (last - first)) / steps)

        tuner.train(frames, max(last - first, 1), pace, first > 0, stepped)

    try:
        before = tuner.count(checked)
        train([sample for sample in pool if sample not in checked], 0, steps - second, pace)
        after = [] if test else tuner.count(checked)
        train(pool, steps - second, steps, pace / 2)
        after = after or tuner.count(checked)
    except TrainingFailure as failure:
        raise UserError(f"{model}: adapting it failed ({failure}). Try fewer --steps.") from failure
    _save(start.counter, out, encoder)
    report(1)
    counts = zip(checked, before, after, strict=True)
    checks = [Check(sample.path, len(sample.points), *both) for sample, *both in counts]
    return Outcome(len(samples), checks, joined=not test)


def _check_request(frames: Frames, out: Path, model: Path) -> None:
    if not frames:
        raise UserError("there is no labelled frame to train on")
    if model.suffix.lower() == ".onnx":
        raise UserError(f"{model}: an exported model cannot learn. Name its .safetensors file.")
    if out.suffix.lower() != ".safetensors":
        raise UserError(f"{out}: name a .safetensors file for the adapted model")
    check_outputs([out], [model, *frames])


def _typical(samples: Sequence[Sample], number: int) -> list[Sample]:
    """At most `number`, spread evenly over the range of counts. The fullest is the last to go."""
    ranked, number = sorted(samples, key=lambda s: len(s.points)), min(number, len(samples))
    return [ranked[int(rank)] for rank in (np.arange(number) + 0.5) * len(ranked) / max(number, 1)]


def _save(counter: Counter, out: Path, encoder: Path | None) -> None:
    """With its 8-bit graph inside, it counts as fast as the shipped model, and without torch."""
    with tempfile.TemporaryDirectory() as folder:
        weights, graph = Path(folder, "model.safetensors"), Path(folder, "model.onnx")
        save_model(counter, weights, half=True)
        with contextlib.suppress(UserError):  # a model that cannot be exported counts on torch
            export(weights, graph, True, encoder)
            save_model(counter, weights, half=True, graph=graph.read_bytes())
        write_output(out, weights.read_bytes())
