import pytest

from pipeline.config.experiments import Experiments
from pipeline.config.reach import shortfalls
from pipeline.config.settings import Settings, read_yaml, validated
from pipeline.support.errors import UserError
from stages.check import check_options
from tests import tiny

EXPERIMENTS = read_yaml(Experiments, tiny.ROOT / "experiments.yaml")


@pytest.mark.parametrize("profile", ["demo", "fast", "paper"])
def test_every_row_is_valid_in_every_shipped_profile(profile):
    settings = read_yaml(Settings, tiny.ROOT / "params.yaml").overridden({"profile": profile}, "")
    EXPERIMENTS.within(settings).check_against(settings)
    check_options(settings)
    assert settings.active.train.epochs >= {"demo": 6, "fast": 15, "paper": 150}[profile]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("dsdd.k", 4, r"dsdd\.k: no such setting"),
        ("dssd.K", 4, r"dssd\.K: no such setting"),
        ("dsdd.K", 1, r"dsdd\.K: .* greater than or equal to 2 \(got 1\)"),
        ("loss.S", 101, r"loss\.S: "),
        ("density.kernel", 14, r"density\.kernel: must be odd"),
        ("profiles.fast.train.lr", float("nan"), r"profiles\.fast\.train\.lr: "),
        ("profiles.fast.train.crop", 100, r"train\.crop must be a multiple of 14"),
        ("profiles.fast.methods.bl.train", {"rl": 1}, r"for bl: train\.rl: no such setting"),
        ("methods.bl.options.sigmas", 1, r"methods\.bl\.options: sigmas: no such setting"),
        ("methods.bl.file", "os", r"methods\.bl\.file: must be one of"),
        ("method", "csrnet", "method csrnet is not among methods"),
        ("seeds", [1, 1], "seeds must differ"),
        ("sweep.tables", ["table9"], r"sweep\.tables: table9"),
        ("data.own", {"a b; rm": {"path": "x", "role": "target"}}, r"data\.own\.a b; rm"),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value, message):
    with pytest.raises(UserError, match=message):
        settings = tiny.settings("fast", {name: value})
        EXPERIMENTS.within(settings).check_against(settings)
        check_options(settings)


def test_the_way_dvc_writes_small_numbers_is_read_as_a_number():
    settings = tiny.settings("paper", {"profiles.paper.train.lr": "1e-05"})
    assert settings.recipe("sha", 0).train.lr == 1e-5


def test_K_is_the_paper_s_for_each_source_unless_set():
    sources = ["sha", "shb", "sha+shb", "qnrf"]
    assert [tiny.settings().recipe(source, 0).K for source in sources] == [4, 3, 4, 8]
    assert {tiny.settings("fast", {"dsdd.K": 5}).recipe(source, 0).K for source in sources} == {5}


def test_a_row_s_override_beats_params():
    settings = tiny.settings("fast", {"dsdd.K": 5})
    assert [EXPERIMENTS.settings_of(name, settings).dsdd.K for name in ("K2", "E2")] == [2, 5]


def test_a_row_must_name_a_variant():
    table = {"title": "", "pairs": {}, "rows": {"Mine": "mine"}}
    with pytest.raises(UserError, match="mine is not among the variants"):
        validated(
            Experiments, {"variants": {"ours": {}}, "tables": {"t": table}}, "experiments.yaml"
        )


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("profiles.fast.train.iterations", 5, "does not reach ours+, plus-"),
        ("profiles.paper.train.lr", 0.1, "has no effect in profile fast"),
        ("methods.dm-count.options.entropy", 5, "has no effect in profile fast"),
        ("methods.bl.options.sigma", 5, "reaches only bl"),
    ],
)
def test_a_change_that_misses_rows_is_named(name, value, said):
    before, after = tiny.settings(), tiny.settings("fast", {name: value, "density.sigma": 3})
    (sentence,) = shortfalls(after, before, EXPERIMENTS.within(after))
    assert sentence.startswith(f"{name} {said}")


def test_a_method_s_value_may_go_by_source():
    settings = read_yaml(Settings, tiny.ROOT / "params.yaml").overridden(
        {"profile": "paper", "method": "bl"}, ""
    )
    assert [settings.recipe(source, 0).train.crop for source in ("sha", "shb")] == [256, 512]
    gains = {"profiles.paper.methods.bl.network.gain": {"sha": 8, "other": 1}}
    settings = settings.overridden(gains, "")
    assert [settings.recipe(source, 0).network.gain for source in ("sha", "shb")] == [8, 1]
