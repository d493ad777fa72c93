import pytest

from pipeline.reporting.claims import checks_of, verdict
from tests.reporting.made_up import EXPERIMENTS, results


def verdict_on(number, made):
    return verdict(checks_of(made, EXPERIMENTS.claims[number - 1]))


@pytest.mark.parametrize(
    ("on_f", "seeds", "expected"),
    [
        (2, (0, 1, 2), "holds"),
        (-2, (0, 1, 2), "fails"),
        (0.1, (0, 1, 2), "undecided"),
        (2, (0, 1), "undecided"),
        (-2, (0,), "undecided"),
    ],
)
def test_a_claim_about_order(on_f, seeds, expected):
    made = results({"ours": 0, "on-f": on_f, "on-f-tilde": 3, "on-z-tilde": 3}, seeds)
    assert verdict_on(4, made) == expected


def test_a_row_without_a_score_leaves_its_claim_open():
    assert verdict_on(4, results({"ours": 0, "on-f": 3, "on-f-tilde": 3})) == "undecided"


def test_a_comparison_uses_the_seeds_that_both_rows_have():
    made = results({"ours": 0, "on-f": 2, "on-f-tilde": 3, "on-z-tilde": 3}, seeds=(0, 1, 2, 3))
    kept = {"on-f": 3, "on-f-tilde": 1}
    made.record.runs[:] = [run for run in made.record.runs if run.seed < kept.get(run.variant, 4)]
    rows = made.predictions
    made.predictions = rows[rows.seed < rows.variant.map(kept).fillna(4)]
    three, _, one, _, four, _ = checks_of(made, EXPERIMENTS.claims[3])
    assert (three.evidence, three.verdict) == ("ΔMAE −2.0 [−2.4, −1.6]", "holds")
    assert (one.evidence, one.verdict) == ("ΔMAE −3.0", "undecided")
    assert four.verdict == "holds"


@pytest.mark.parametrize(
    ("without", "expected"), [(0.1, "holds"), (0.4, "undecided"), (0.7, "fails")]
)
def test_the_claim_about_separation(without, expected):
    silhouettes = {"ours": 0.8, "no-rec-no-orth": without}
    assert (
        verdict_on(8, results(dict.fromkeys(silhouettes, 0), silhouettes=silhouettes)) == expected
    )


def test_a_stronger_encoder_s_lead_over_published_figures_is_no_evidence():
    checks = checks_of(results({"ours": 0, "bl": -3}), EXPERIMENTS.claims[8])
    assert checks and not any("published" in check.subject for check in checks)


def test_the_lead_is_judged_against_methods_that_do_not_adapt():
    checks = checks_of(results({"ours": 0, "bl": -3}, profile="paper"), EXPERIMENTS.claims[8])
    verdicts = {check.subject: check.verdict for check in checks}
    assert verdicts["ours beats MCNN as published, SHA → SHB"] == "holds"
    assert verdicts["ours beats bl, SHA → SHB"] == "fails"
    assert not any("RBT" in subject or "MPCount" in subject for subject in verdicts)
