"""Set DGCC_UPDATE_GOLDEN=1 to rewrite the golden files, and read their diff."""

import gzip
import os
import shutil
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from pipeline.reporting.cells import Estimate, table_cells
from pipeline.reporting.metrics import bootstrap_interval
from pipeline.reporting.pages import write_pages
from pipeline.reporting.record import Results
from pipeline.reporting.tables import TableReport, signed
from tests import tiny
from tests.reporting.made_up import EXPERIMENTS, IMAGES, results

GOLDEN = Path(__file__).parent / "golden"
HANDICAPS = {"ours": 0, "baseline": 8, "mldg": -2, "di-branch": 0, "no-rec": 1, "bl": 3}
FAILURES = {("no-rec", 1): "collapsed: constant"}
TABLE3 = EXPERIMENTS.tables["table3"]


@pytest.mark.parametrize(
    "name",
    ["table1.md", "table3.md", "latex/table3.tex", "csv/table3.csv", "claims.md", "README.md"],
)
def test_rendering(tmp_path, name):
    write_pages(results(HANDICAPS, failures=FAILURES), tmp_path)
    golden = GOLDEN / Path(name).name
    if "DGCC_UPDATE_GOLDEN" in os.environ:
        shutil.copy(tmp_path / name, golden)
    assert (tmp_path / name).read_text("utf-8") == golden.read_text("utf-8")


def test_cells_hold_the_scores_worked_out_by_hand():
    cells = table_cells(results(HANDICAPS, failures=FAILURES), "table3", TABLE3)
    ours, baseline = (cells[row]["sha", "shb"] for row in ("+DS-B (Ours)", "Baseline"))
    assert (ours.scores["mae"].mean, ours.scores["mae"].spread, ours.difference) == (15.5, 1, None)
    rmse = np.mean([np.sqrt(mean**2 + (20**2 - 1) / 12) for mean in (14.5, 15.5, 16.5)])
    assert ours.scores["rmse"].mean == pytest.approx(rmse)
    assert baseline.published.scores == {"mae": 22.0, "rmse": 37.3}
    assert baseline.difference.mean == 8
    # Pairing cancels the images' own spread, which leaves 1.96 standard errors of the wobble.
    assert baseline.difference.interval == pytest.approx((8 - 0.44, 8 + 0.44), abs=0.07)
    assert cells["w/o Lrec"]["sha", "shb"].gap == "collapsed in 1 of 3 seeds"
    assert cells["Baseline"]["sha", "qnrf"].gap == "not run: no QNRF"


def test_the_interval_covers_differences_between_seeds():
    assert bootstrap_interval(np.repeat([[-1.0], [0], [1]], 500, axis=1)) == pytest.approx((-1, 1))


def test_the_interval_is_close_to_that_of_every_possible_resample():
    values = np.random.default_rng(3).normal(0, 2, (3, 6))
    seeds, images = (np.array(list(product(range(n), repeat=n))) for n in values.shape)
    means = values[seeds].mean(axis=1)[:, images].mean(axis=2)
    shares = [(means < end).mean() for end in bootstrap_interval(values)]
    assert shares == pytest.approx([0.025, 0.975], abs=0.0033)  # three standard errors


def test_an_end_that_rounds_to_zero_keeps_its_sign():
    assert signed(Estimate(-0.01, interval=(-0.04, 0.02))) == "+0.0 [−0.0, +0.0]"


def test_two_seeds_give_no_spread_and_no_interval():
    text = TableReport(results(HANDICAPS, seeds=(0, 1)), "table3", TABLE3).markdown()
    assert "| Baseline | 23.0 (22.0) |" in text and "±" not in text and "[" not in text


def test_demo_says_that_it_is_generated_and_shows_nothing_published(tmp_path):
    write_pages(results(HANDICAPS, profile="demo"), tmp_path)
    for page in tmp_path.glob("*.md"):
        assert "The scenes are generated" in page.read_text("utf-8").splitlines()[2]
    table1 = (tmp_path / "table1.md").read_text("utf-8")
    assert not any(word in table1 for word in ("SHA", "12.6", "MCNN", "published"))


def test_users_text_stays_text(tmp_path):
    made = results({"ours": 0})
    made.save(tmp_path)
    assert ",'=1+1.jpg," in gzip.decompress((tmp_path / "predictions.csv.gz").read_bytes()).decode()
    assert Results.load(tmp_path).predictions.image[:20].tolist() == IMAGES
    report = TableReport(made, "mine", TABLE3.model_copy(update={"rows": {"=a|b_<c> 5%": "ours"}}))
    assert r"| =a\|b\_\<c\> 5% |" in report.markdown()
    assert r"=a\textbar{}b\_\textless{}c\textgreater{} 5\% &" in report.latex()
    assert report.csv().splitlines()[1].startswith("'=a|b")


def test_reporting_never_imports_torch():
    modules = ", ".join(
        f"pipeline.reporting.{p.stem}" for p in tiny.ROOT.glob("pipeline/reporting/[!_]*.py")
    )
    assert tiny.run(
        tiny.ROOT, sys.executable, "-c", f"import sys, {modules}; print('torch' in sys.modules)"
    ).endswith("False\n")


@pytest.mark.parametrize("profile", ["demo", "fast", "paper"])
def test_the_reports_in_the_repository_follow_from_their_predictions(tmp_path, profile):
    folder = tiny.ROOT / "reports" / profile
    write_pages(Results.load(folder), tmp_path)
    for page in tmp_path.rglob("*.*"):
        assert page.read_text("utf-8") == (folder / page.relative_to(tmp_path)).read_text("utf-8")


def test_rows_with_fewer_seeds_are_paired_with_the_same_seeds_of_the_full_method():
    made = results(HANDICAPS)
    made.record.settings["sweep"]["row_seeds"] = 1
    made.record.runs[:] = [r for r in made.record.runs if r.variant == "ours" or r.seed == 0]
    made.predictions = made.predictions.query("variant == 'ours' or seed == 0")
    table1, table3 = (
        TableReport(made, n, EXPERIMENTS.tables[n]).markdown() for n in ("table1", "table3")
    )
    assert "| Ours | 15.5 ± 1.0 (12.6) |" in table1 and "| BL | 17.5 (15.9) |" in table1
    assert "Rows other than ours and ours+ use only seed 0." in table1
    assert "| +DS-B (Ours) | 14.5 (12.6) |" in table3 and "| +8.0 |" in table3


def test_a_table_shows_the_seeds_that_all_of_its_rows_have():
    made = results(HANDICAPS | {"on-f": 2})
    made.record.runs[:] = [
        run for run in made.record.runs if (run.variant, run.seed) != ("on-f", 2)
    ]
    made.predictions = made.predictions.query("variant != 'on-f' or seed != 2")
    table3, table5 = (
        TableReport(made, n, EXPERIMENTS.tables[n]).markdown() for n in ("table3", "table5")
    )
    assert "| +DS-B (Ours) | 15.5 ± 1.0 (12.6) |" in table3
    assert "| Ours | 15.0 (12.6) |" in table5 and "| DSDD w/ f | 17.0 (" in table5
    assert "Mean over seeds 0, 1: too few for a spread." in table5


def test_a_caption_says_which_runs_a_gpu_trained():
    made = results({"ours": 0, "bl": 3})

    def table(seeds):
        runs = made.record.runs
        runs[:] = [r.model_copy(update={"device": "H1"}) if r.seed in seeds else r for r in runs]
        return TableReport(made, "table1", EXPERIMENTS.tables["table1"]).markdown()

    assert "GPU" not in table([])
    assert "2 of this profile's 6 runs, with seed 2, were trained on a GPU (H1)" in table([2])
    assert "Trained on a GPU (H1)." in table([0, 1, 2])
