"""The sentences that say what a report's numbers are."""

from collections import defaultdict
from collections.abc import Sequence

from ..config.experiments import OURS, Pair
from ..config.settings import PAPERS_METHOD
from ..support.text import markdown
from .departures import departures, shortened_sources, trained_sources
from .record import SEEDS_FOR_SPREAD, Record

ENCODERS = {
    "dinov2-s": "frozen DINOv2-S",
    "vgg16": "fine-tuned VGG16",
    "tiny-vit": "an untrained test encoder",
    "tiny-vgg": "an untrained test encoder",
}
GENERATED = (
    "The scenes are generated. These numbers show that the pipeline works, and say nothing about "
    "real crowds."
)
SHORTENED = (
    "The runs from {} have a shorter schedule than the paper's, so their scores neither confirm "
    "nor contradict the published ones."
)
GUIDED = (
    "This is not the paper's network: the encoder is stronger than the published methods' and was "
    "pretrained on web images. The recipe, though no weight or checkpoint, was guided by "
    "target-domain scores on ShanghaiTech."
)


def model_name(record: Record, variant: str = OURS) -> str:
    profile = record.settings["profiles"][record.profile]
    method = record.settings["method"] if variant == record.main else PAPERS_METHOD
    encoder = (profile["methods"].get(method, {}).get("encoder") or profile["encoder"])["name"]
    return f"{method.upper()} on {ENCODERS.get(encoder, encoder)}"


def figure_caption(record: Record, name: str) -> str:
    """A figure shows the mean over seeds, or else the first."""
    is_mean = name in ("figure3", "curves") and len(record.seeds) > 1
    seeds = "mean over seeds" if is_mean else f"seed {record.seeds[0]}"
    model = model_name(record, OURS if name in ("figure3", "figure4") else record.main)
    return f"{model}, {'generated scenes, ' if record.is_generated else ''}{seeds}"


def banner(record: Record) -> list[str]:
    """What a reader must know first."""
    if record.is_generated:
        return [f"> **{GENERATED}**"]
    if not record.runs:
        return [f"> **The `{record.profile}` profile has not been run.** Nothing here is measured."]
    if record.profile == "paper" and (short := shortened_sources(record)):
        return [f"> **{SHORTENED.format(markdown(_titles(record, short)))}**"]
    return []


def caption(record: Record, pairs: Sequence[Pair], variant: str = OURS) -> str:
    profile = f"Profile {record.profile}: {model_name(record, variant)}."
    if not record.runs:
        return profile
    selection, seeds = record.settings["selection"], record.seeds
    rule = "the source's test split, as in the paper"
    if selection["rule"] == "validation":
        rule = (
            f"a validation split, {selection['fraction'] * 100:g} % of the source's training images"
        )
    over = f"{'Seed' if len(seeds) == 1 else 'Mean over seeds'} {', '.join(map(str, seeds))}"
    spread = " ± standard deviation" if len(seeds) >= SEEDS_FOR_SPREAD else ": too few for a spread"
    return " ".join([
        profile,
        *_data(record, pairs),
        *(
            f"{record.heading(pair)} scores {leaked} of the source's training images."
            for pair in dict.fromkeys(pairs)
            if (leaked := record.leaked(pair))
        ),
        *_schedule(record),
        f"Checkpoints are chosen on {rule}.",
        f"{over}{spread}.",
        *_gpus(record),
    ])  # fmt: skip


def _schedule(record: Record) -> list[str]:
    sentences = []
    if short := [f"{name}: {n}" for name, n in record.settings["shorten"].items() if n]:
        sentences.append(f"The schedule is shortened ({', '.join(short)}).")
    alike = defaultdict(list)
    for source in trained_sources(record):
        alike[", ".join(departures(record, source))].append(source)
    sentences += [
        f"From {_titles(record, sources)}, the recipe differs from the paper's (in parentheses): "
        f"{changes}."
        for changes, sources in alike.items()
        if changes
    ]
    halved = dict.fromkeys(run.source for run in record.runs if run.precision == "bfloat16")
    if record.profile == "paper" and halved:
        sentences.append(f"From {_titles(record, [*halved])}, convolutions are in bfloat16.")
    return sentences


def _titles(record: Record, sources: Sequence[str]) -> str:
    return " and ".join(map(record.title, sources))


def _gpus(record: Record) -> list[str]:
    runs = {run.run: run for run in record.runs}.values()
    if not (on_gpu := [run for run in runs if run.device != "cpu"]):
        return []
    names = ", ".join(sorted({run.device for run in on_gpu}))
    if len(on_gpu) == len(runs):
        return [f"Trained on a GPU ({names})."]
    seeds = ", ".join(map(str, sorted({run.seed for run in on_gpu})))
    share = f"{len(on_gpu)} of this profile's {len(runs)} runs, with seed {seeds},"
    return [f"{share} were trained on a GPU ({names}), and the rest on a CPU."]


def _data(record: Record, pairs: Sequence[Pair]) -> list[str]:
    sources = {member for source, _ in pairs for member in source.split("+")}
    targets = {target for _, target in pairs}
    described = []
    for role, facts in record.datasets.items():
        scored = "" if facts.scored_on == "all" else f" {facts.scored_on}"
        counts = [f"{facts.train} training"] if role in sources and facts.train else []
        counts += [f"{facts.test}{scored}"] if role in targets and facts.test else []
        if counts:
            described.append(f"{facts.title} ({' and '.join(counts)} images)")
    if fit := record.settings["data"].get("fit_shanghaitech"):
        described.append(f"with ShanghaiTech's images scaled to fit {fit[0]} × {fit[1]}")
    kind = "Generated data" if record.is_generated else "Data"
    return [f"{kind}: {', '.join(described)}."] if described else []
