from pipeline.reporting.score_figures import figure3
from tests.reporting.made_up import results


def test_figure3_says_not_run_rather_than_show_empty_axes():
    figure = figure3(results({"ours": 0}))
    assert not figure.axes
    assert figure.texts[0].get_text().startswith("Not run")


def test_figure3_draws_the_rows_that_ran():
    assert figure3(results({"ours": 0, "S5": 1})).axes[0].lines
