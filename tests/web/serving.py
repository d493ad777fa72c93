"""Servers on loopback, and generated photos for them."""

import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx
import numpy as np

from pipeline.datasets.generated.scenes import DOMAINS, draw_scene
from pipeline.web.guard import Access
from pipeline.web.server import make_server
from pipeline.web.workspace import Workspace
from tests import tiny

SIZE = 280, 210


def scene(path, seed=0):
    """Saves a street of `SIZE`, and returns its heads."""
    image, heads = draw_scene(DOMAINS["shb"], np.random.default_rng(seed))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)
    return heads


def client(address):
    return httpx.Client(base_url=address, trust_env=False, timeout=300)


@contextmanager
def served(folder, access=None, **options):
    """A client of a server in this process, which listens on loopback whatever its `access`."""
    server = make_server(Workspace.open(folder, **options), access or Access.on("127.0.0.1"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with client(f"http://127.0.0.1:{listener.getsockname()[1]}") as http:
                yield http
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def command(*arguments):
    """`dgcc serve` as a process, with its address and what else it printed. It ends in a crash."""
    line = [sys.executable, "-m", "pipeline.cli", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(line, cwd=tiny.ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = "".join(process.stdout.readline() for _ in range(4))
            yield process, printed.split()[1], printed
        finally:
            process.kill()


def photos(http):
    return {photo["name"]: photo for photo in http.get("/page/folder").json()["photos"]}


def upload(http, name, content):
    return http.post("/page/photos", params={"name": name}, content=content)


def change(http, path, value):
    return http.put(path, json={"value": value, "revision": http.get(path).json()["revision"]})


def marking_of(http, name):
    return f"/page/photos/{photos(http)[name]['key']}/marking"


def mark(http, name, points, confirmed=True):
    marking = {"width": SIZE[0], "height": SIZE[1], "confirmed": confirmed, "points": points}
    change(http, marking_of(http, name), marking).raise_for_status()
