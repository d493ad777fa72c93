"""A verdict on each of the paper's claims."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..config.experiments import OURS, Claim, Order, Pair
from ..support.text import markdown, markdown_table
from . import captions
from .cells import Estimate, difference, mean_with_interval
from .departures import shortened_sources
from .published import published
from .record import SEEDS_FOR_SPREAD, Results
from .tables import signed

HOLDS, FAILS, UNDECIDED = "holds", "fails", "undecided"
MIXED, SEPARATE = 0.25, 0.5  # silhouettes below and above which groups count as such


@dataclass(frozen=True)
class Check:
    subject: str
    evidence: str
    verdict: str


def verdict(checks: list[Check]) -> str:
    verdicts = {check.verdict for check in checks}
    return FAILS if FAILS in verdicts else HOLDS if verdicts == {HOLDS} else UNDECIDED


def checks_of(results: Results, claim: Claim) -> list[Check]:
    """Every comparison in the claim for which the data is at hand."""
    checks = [check for order in claim.orders for check in _order(results, order)]
    for variant, separates in claim.separates.items():
        checks += _separation(results, variant, separates)
    checks += _lead(results, claim.leads) if claim.leads else []
    if shortened_sources(results.record):
        return [replace(check, verdict=UNDECIDED) for check in checks]
    return checks


def claims_page(results: Results) -> str:
    record = results.record
    summary, details = [["Claim", "Verdict", "Comparisons for", "Against", "Open"]], []
    for number, claim in enumerate(record.experiments.claims, start=1):
        checks = checks_of(results, claim)
        tally = [str(sum(c.verdict == kind for c in checks)) for kind in (HOLDS, FAILS, UNDECIDED)]
        summary.append([f"{number}. {markdown(claim.text)}", verdict(checks), *tally])
        if checks:
            rows = [[markdown(c.subject), c.evidence, c.verdict] for c in checks]
            table = markdown_table([["Comparison", "Evidence", "Verdict"], *rows])
            details += [f"## Claim {number}", table]
    pairs = [pair for table in record.experiments.tables.values() for pair in table.columns]
    notes = [
        "A claim holds if every comparison in it holds, and fails if any fails. A difference "
        "in MAE decides a comparison when its 95 % interval excludes zero. That takes "
        f"{SEEDS_FOR_SPREAD} or more seeds that both rows have, and it is not corrected for the "
        "number of comparisons. Pairs that lack a dataset are left out.",
        markdown(captions.caption(record, pairs)),
    ]
    if len(record.seeds) < SEEDS_FOR_SPREAD:
        notes.insert(0, f"With fewer than {SEEDS_FOR_SPREAD} seeds every claim is undecided.")
    if shortened_sources(record):
        notes.insert(0, "On a shortened schedule every claim is undecided.")
    if record.profile != "paper":
        notes.insert(0, "A verdict on the frozen encoder is not one on the paper's VGG16.")
    blocks = ["# The paper's claims", *captions.banner(record), markdown_table(summary)]
    return "\n\n".join([*blocks, *notes, *details]) + "\n"


def _below_zero(subject: str, change: Estimate | None) -> Check:
    if change is None:
        return Check(subject, "no score", UNDECIDED)
    low, high = change.interval or (0, 0)
    outcome = HOLDS if high < 0 else FAILS if low > 0 else UNDECIDED
    return Check(subject, f"ΔMAE {signed(change)}", outcome)


def _pairs(results: Results, variant: str) -> list[Pair]:
    tables = [t for t in results.record.experiments.tables.values() if variant in t.variants]
    pairs = dict.fromkeys(pair for table in tables for pair in table.columns)
    return [pair for pair in pairs if not results.record.absent(pair)]


def _order(results: Results, order: Order) -> Iterator[Check]:
    for better, worse in itertools.product(order.better, order.than):
        for pair in _pairs(results, better):
            if pair in _pairs(results, worse) and order.source in (None, pair[0]):
                subject = f"{better} beats {worse}, {results.record.heading(pair)}"
                yield _below_zero(subject, difference(results, better, worse, pair))


def _separation(results: Results, variant: str, separates: bool) -> Iterator[Check]:
    record = results.record
    tables = [table for table in record.experiments.tables.values() if table.embed]
    pairs = [pair for table in tables for pair in table.columns if not record.absent(pair)]
    for source in dict(pairs):
        scores = [r.silhouette for r in record.runs_of(variant, source) if r.silhouette is not None]
        outcome = UNDECIDED
        if len(scores) >= SEEDS_FOR_SPREAD and min(scores) > SEPARATE:
            outcome = HOLDS if separates else FAILS
        elif len(scores) >= SEEDS_FOR_SPREAD and max(scores) < MIXED:
            outcome = FAILS if separates else HOLDS
        subject = f"{variant} {'separates' if separates else 'mixes'} them, {record.title(source)}"
        evidence = "silhouette " + ", ".join(f"{score:.2f}" for score in scores)
        yield Check(subject, evidence if scores else "no score", outcome)


def _lead(results: Results, name: str) -> Iterator[Check]:
    """Against each method's run. Published figures count only against the paper's own encoder."""
    record = results.record
    table = record.experiments.tables[name]
    for (label, variant), pair in itertools.product(table.rows.items(), table.columns):
        errors, printed = results.errors(OURS, pair), published(name, label, pair)
        if errors is None or printed is None or variant == OURS or printed.adapts or printed.later:
            continue
        heading = record.heading(pair)
        if variant:
            yield _below_zero(
                f"ours beats {variant}, {heading}", difference(results, OURS, variant, pair)
            )
        elif record.profile == "paper":
            change = mean_with_interval(np.abs(errors) - printed.scores["mae"])
            yield _below_zero(f"ours beats {label} as published, {heading}", change)
