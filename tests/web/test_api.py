"""`POST /count`, against the command line."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from tests.web.serving import client, command, served

ZONES = {
    "version": 1,
    "width": 280,
    "height": 210,
    "zones": [{"name": "left", "polygon": [[0, 0], [140, 0], [140, 210], [0, 210]]}],
    "ignore": [{"polygon": [[200, 0], [280, 0], [280, 210], [200, 210]]}],
}


@pytest.mark.parametrize("quick", [False, True])
def test_count_marks_and_zones_are_the_command_line_s(folder, dgcc, quick):
    photo, zones = folder / "a.jpg", folder / "zones.json"
    size = (1120, 840) if quick else (280, 210)  # a small photo is counted whole in either case
    Image.open(photo).resize(size).save(photo)
    zones.write_text(json.dumps(ZONES))
    options = "--zones", zones, "--json", "-", "--points", "points.csv", *["--quick"] * quick
    (expected,) = json.loads(dgcc("count", photo, *options))
    _, *rows = csv.reader(Path("points.csv").read_text().splitlines())
    with served(folder, quick=quick) as server:
        answer = server.post("/count", files={"photo": photo.read_bytes()}).json()
    assert answer == {
        "count": expected["count"],
        "zones": expected["zones"],
        "marks": [[float(x), float(y)] for _, x, y in rows],
        "width": size[0],
        "height": size[1],
    }


def test_another_view_is_refused_unless_the_zones_are_left_out(folder):
    (folder / "zones.json").write_text(json.dumps(ZONES))
    Image.new("RGB", (64, 64)).save(folder / "square.png")
    content = (folder / "square.png").read_bytes()
    with served(folder) as server:
        assert "not the shape" in server.post("/count", content=content).json()["detail"]
        assert server.post("/count?zones=false", content=content).json()["zones"] == {}
        assert server.post("/count?adapted=true", content=content).status_code == 404


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="it reads Linux's /proc")
def test_eight_clients_get_the_command_line_s_counts_in_flat_memory(folder, dgcc):
    expected = {e["image"]: e["count"] for e in json.loads(dgcc("count", folder, "--json", "-"))}
    assert len(set(expected.values())) == 2
    padding = bytes(4 * 10**6)  # which would show, if uploads were kept
    with command(folder) as (process, address, _), client(address) as server:

        def count(photo):
            return server.post("/count", content=Path(photo).read_bytes() + padding).json()["count"]

        def megabytes_after(requests):
            names = list(expected) * (requests // 2)
            with ThreadPoolExecutor(8) as clients:
                assert list(clients.map(count, names)) == [expected[name] for name in names]
            status = Path(f"/proc/{process.pid}/status").read_text()
            return int(status.split("VmRSS:")[1].split()[0]) / 1000

        warm = megabytes_after(8)
        assert megabytes_after(16) < warm + 25
