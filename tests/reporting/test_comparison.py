import pytest

from pipeline.reporting.comparison import comparison
from pipeline.support.errors import UserError
from tests.reporting.made_up import results


def test_shared_rows_are_paired_by_seed_and_image():
    first, second = (
        results({"ours": 0, "bl": 3, "man": 0}),
        results({"ours": 2, "bl": 1}, (1, 2, 3)),
    )
    second.predictions = second.predictions[::-1]
    text = comparison(first, second)
    assert "| ours | sha → shb | 2 | 16.0 | 18.0 | +2.0 [+2.0, +2.0] |" in text
    assert "| bl | shb → sha | 2 | 19.0 | 17.0 | −2.0 [−2.0, −2.0] |" in text
    assert "man" not in text and "too narrow" in text
    assert text.endswith("| seeds | [0, 1, 2] | [1, 2, 3] |")


def test_rows_with_other_heads_are_named_and_not_paired():
    first, second = results({"ours": 0}), results({"ours": 0})
    second.predictions.loc[second.predictions.target == "sha", "truth"] += 1
    assert "Not paired, for other images, heads or seeds: ours, shb → sha." in comparison(
        first, second
    )
    with pytest.raises(UserError, match="no row has scores on the same"):
        comparison(first, results({"bl": 0}))
