"""Files that release 0.1.0 wrote, from tiny made-up data, and the results that it gave."""

from pathlib import Path

import pytest

from dgcc import CrowdCounter
from pipeline.datasets.density import holds_density
from pipeline.reporting.comparison import comparison
from pipeline.reporting.pages import write_pages
from pipeline.reporting.record import Results
from tests import tiny

FILES = Path(__file__).parent / "files"
COUNTS = {"fast": 8.381223678588867, "paper": 0.056478776037693024}


@pytest.mark.parametrize("profile", COUNTS)
def test_a_model_gives_the_same_count(profile):
    count = CrowdCounter(FILES / f"{profile}.safetensors").count(FILES / "dots.png")
    assert count == pytest.approx(COUNTS[profile], rel=0.01)  # the processor may use bfloat16


def test_a_density_file_holds_its_split_s_heads(tmp_path, tiny_data):
    split = tiny.project(tmp_path, tiny_data).catalog.datasets["sha"].train
    assert holds_density(FILES / "sha-train.h5", split)


def test_predictions_and_their_record_give_the_same_table(tmp_path):
    results = Results.load(FILES)
    write_pages(results, tmp_path)
    assert (tmp_path / "csv/mine.csv").read_text() == (FILES / "mine.csv").read_text()
    assert "| no-rec | sha → shb | 1 |" in comparison(results, results)
