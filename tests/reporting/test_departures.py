import pytest

from pipeline.reporting.claims import checks_of
from pipeline.reporting.tables import TableReport
from tests.reporting.made_up import EXPERIMENTS, results

TRAIN = "profiles.paper.train"


def table1(overrides):
    made = results({"ours": 0}, profile="paper", overrides=overrides)
    return TableReport(made, "table1", EXPERIMENTS.tables["table1"]).markdown()


def test_the_paper_profile_is_the_paper_s_recipe():
    assert "differs" not in table1({}) and "shorter" not in table1({})


def test_a_caption_gives_each_departure_beside_the_paper_s_value():
    text = table1({"shorten.epochs": 5, f"{TRAIN}.lr": 1e-4, "profiles.paper.network.gain": 8})
    assert "train.epochs 5 (150), train.lr 0.0001 (1e-05), network.gain 8 (1)." in text
    assert "a shorter schedule than the paper's" in text.splitlines()[2]


def test_a_departure_of_one_source_is_told_of_that_source_alone():
    own = {
        "train": {"epochs": {"sha": 20, "other": 150}},
        "network": {"gain": {"sha": 8, "other": 1}},
    }
    text = table1({"profiles.paper.methods.dgcc": own})
    assert text.splitlines()[2].startswith("> **The runs from SHA have a shorter schedule")
    assert text.count("the recipe differs") == 1
    assert "From SHA, the recipe differs" in text
    assert ": train.epochs 20 (150), network.gain 8 (1)." in text


@pytest.mark.parametrize(
    ("profile", "overrides", "decides"),
    [
        ("paper", {}, True),
        ("paper", {f"{TRAIN}.epochs": 75, f"{TRAIN}.iterations": 200}, True),
        ("paper", {f"{TRAIN}.epochs": 149}, False),
        ("paper", {f"{TRAIN}.crop": 128}, False),
        ("paper", {"shorten.iterations": 10}, False),
        ("fast", {"shorten.epochs": 1}, False),
    ],
)
def test_a_shortened_run_gives_no_verdict(profile, overrides, decides):
    made = results({"ours": 0, "on-f": 3, "on-f-tilde": -3}, profile=profile, overrides=overrides)
    verdicts = {check.verdict for check in checks_of(made, EXPERIMENTS.claims[3])}
    assert verdicts == ({"holds", "fails", "undecided"} if decides else {"undecided"})
