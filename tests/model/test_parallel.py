import itertools
import threading

import pytest
import torch

from pipeline.model.parallel import parallel_map


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 4)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)


def test_results_are_in_order_and_items_are_drawn_as_needed():
    items = itertools.count()
    results = parallel_map(str, items, 2, torch.device("cpu"))
    assert list(itertools.islice(results, 9)) == list("012345678") and next(items) <= 13


def test_mps_is_used_by_one_thread():
    threads = parallel_map(lambda _: threading.get_ident(), range(9), 4, torch.device("mps"))
    assert set(threads) == {threading.get_ident()}
