"""Adapting that does not finish. test_page.py has one that does."""

import multiprocessing
import time

from pipeline.counting.counter import SHIPPED_MODEL
from tests.web.serving import mark, served


def ending(server):
    while (status := server.get("/page/adaptation").json())["share"] is not None:
        time.sleep(0.1)
    return status


def test_a_run_that_is_stopped_killed_or_refused_leaves_nothing_behind(folder):
    others = set(multiprocessing.active_children())

    def start():
        server.post("/page/adaptation").raise_for_status()
        (process,) = set(multiprocessing.active_children()) - others
        return process

    with served(folder, model=SHIPPED_MODEL) as server:
        mark(server, "a.jpg", [[5, 5]])
        process = start()
        assert server.post("/page/adaptation").status_code == 409
        assert server.delete("/page/adaptation").json()["share"] is None
        while process.is_alive():
            time.sleep(0.1)
        assert ending(server) == {"share": None, "error": "", "outcome": None}
        start().kill()
        assert "ended early" in ending(server)["error"]
        start()
        assert "an exported model cannot learn" in ending(server)["error"]
        assert server.get("/page/model").status_code == 404
    assert not list(folder.rglob("*.safetensors"))
