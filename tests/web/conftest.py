import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.cli.conftest import dgcc  # noqa: F401
from tests.web.serving import scene


@pytest.fixture
def folder(tmp_path):
    """a.jpg and b.jpg, with no labels."""
    for seed, name in enumerate("ab"):
        scene(tmp_path / f"photos/{name}.jpg", seed)
    return tmp_path / "photos"


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no browser; on Debian, `apt-get install chromium`")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens an address. No page may throw an error, or ask another host for anything."""
    faults, contexts = [], []

    def open_page(address, **device):
        contexts.append(browser.new_context(**device))
        page, own = contexts[-1].new_page(), "/".join(str(address).split("/")[:3]) + "/"
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("console", lambda line: "Security" in line.text and faults.append(line.text))
        page.goto(str(address))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
