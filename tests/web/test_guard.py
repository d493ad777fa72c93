"""What the server refuses. Every server here listens on loopback."""

import http.client
import io
import json

import pytest
from PIL import Image

from pipeline.web import guard
from pipeline.web.guard import Access
from tests.web.serving import change, mark, marking_of, photos, scene, served, upload


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local") / "photos"
    scene(folder / "a.jpg")
    with served(folder) as server:
        yield server, folder


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "box.example"])
def test_off_loopback_there_is_always_a_token(host):
    first, second = (Access.on(host, token).token for token in (None, ""))
    assert min(len(first), len(second)) >= 20 and first != second
    assert Access.on(host, "mine").token == "mine"


def test_loopback_needs_none_unless_it_stands_behind_a_name():
    assert not any(Access.on(host).token for host in ("127.0.0.1", "localhost", "::1"))
    assert Access.on("127.0.0.1", names=["proxy.example"]).token


def test_the_token_guards_every_route_and_becomes_a_cookie(folder):
    with served(folder, Access.on("0.0.0.0", "sésame", ["Box.example"])) as server:
        for path in ("/", "/main.js", "/docs", "/openapi.json", "/page/folder", "/?token=no"):
            assert server.get(path).status_code == 401
        for headers in ({}, {"Authorization": "Bearer no"}):
            assert server.post("/count", headers=headers).status_code == 401
        entry = server.get("/", params={"token": "sésame"})
        assert entry.headers["location"] == "/" and "HttpOnly" in entry.headers["set-cookie"]
        assert set(photos(server)) == {"a.jpg", "b.jpg"}
    with served(folder, Access.on("0.0.0.0", "sesame", ["Box.example"])) as server:
        for host, status in {"box.example": 200, "192.0.2.7:80": 200, "other.example": 403}.items():
            headers = {"Authorization": "Bearer sesame", "Host": host}
            assert server.get("/", headers=headers).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1234", "Origin": "http://localhost:1234"}, 200),
        ({"Host": "[::1]:1234"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "192.0.2.7"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_other_hosts_and_origins_are_refused(local, headers, status):
    server, _ = local
    assert server.get("/page/folder", headers=headers).status_code == status
    assert server.delete("/page/adaptation", headers=headers).status_code == status


def by_hand(server, method, path, **headers):
    """Sends the path as it is written, and no body."""
    connection = http.client.HTTPConnection("127.0.0.1", server.base_url.port, timeout=60)
    connection.request(method, path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


@pytest.mark.parametrize(
    "path", ["/../server.py", "/%2e%2e/server.py", "/a.jpg", "/page/photos/..%2Fa.jpg/picture"]
)
def test_no_request_names_a_file_by_its_path(local, path):
    assert by_hand(local[0], "GET", path)[0] == 404


def test_links_lead_nowhere_outside_the_folder(folder, tmp_path):
    scene(outside := tmp_path / "outside/secret.jpg")
    (folder / "linked.jpg").symlink_to(outside)
    (folder / "album").symlink_to(outside.parent)
    (folder / "inner.jpg").symlink_to("a.jpg")
    (tmp_path / "theirs.csv").write_text("image,x,y\na.jpg,5,6\n")
    (folder / "heads.csv").symlink_to(tmp_path / "theirs.csv")
    with served(folder) as server:
        listed = photos(server)
        assert set(listed) == {"a.jpg", "b.jpg", "inner.jpg"}
        assert not listed["a.jpg"]["annotated"]
        assert "outside the folder: 2" in server.get("/page/folder").text

        (folder / "b.jpg").unlink()  # links that appear after the listing
        (folder / "b.jpg").symlink_to(outside)
        assert server.get(f"/page/photos/{listed['b.jpg']['key']}/picture").status_code == 404
        mark(server, "a.jpg", [[1, 2]])
        (folder / "dgcc-models").symlink_to(outside.parent)
        assert "links to outside" in server.post("/page/adaptation").text
        (folder / "dgcc-labels").rename(tmp_path / "labels")
        (folder / "dgcc-labels").symlink_to(outside.parent)
        saving = server.put(marking_of(server, "a.jpg"), json={"value": None, "revision": ""})
        assert "links to outside" in saving.text
    assert list(outside.parent.iterdir()) == [outside]


@pytest.mark.parametrize(
    "name",
    ["../x.jpg", "sub/x.jpg", "..\\x.jpg", ".x.jpg", "x\0.jpg", "x.html", "x" * 300 + ".jpg"],
)
def test_an_upload_stays_a_photo_in_the_folder(local, name):
    server, folder = local
    assert upload(server, name, (folder / "a.jpg").read_bytes()).status_code == 422
    assert sorted(folder.parent.rglob("*")) == [folder, folder / "a.jpg"]


def test_what_is_no_photo_is_refused_by_name(local):
    server, folder = local
    Image.new("RGB", (8, 8)).save(postscript := io.BytesIO(), "EPS")
    for content in (b"", b"text", (folder / "a.jpg").read_bytes()[:2000], postscript.getvalue()):
        assert upload(server, "x.jpg", content).json()["detail"].startswith("x.jpg: ")
        assert server.post("/count", content=content).status_code == 422
    assert set(photos(server)) == {"a.jpg"}


@pytest.mark.parametrize("path", ["/count", "/page/photos?name=x.jpg"])
def test_a_large_upload_is_refused_before_it_is_sent(local, path, monkeypatch):
    server, _ = local
    status, answer = by_hand(server, "POST", path, **{"Content-Length": "100000001"})
    assert status == 413 and "100 MB" in json.loads(answer)["detail"]
    monkeypatch.setattr(guard, "MOST_BYTES", 1000)
    assert server.post(path, content=iter([bytes(600)] * 2)).status_code == 413  # of no length


def test_marks_that_are_no_numbers_are_refused(local):
    server, _ = local
    for points in ([["nan", 1]], [[1, 2, 3]], [[1, 1]] * 100_001):
        marking = {"width": 9, "height": 9, "confirmed": True, "points": points}
        assert change(server, marking_of(server, "a.jpg"), marking).status_code == 422
