"""The page, in a real browser."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from pipeline.counting.counter import CrowdCounter
from pipeline.counting.zones import Zones
from pipeline.datasets.folder import read_folder
from pipeline.web.guard import Access
from tests.web.serving import SIZE, mark, scene, served

MARKUP = "<img src=x onerror=oops()>"
PHONE = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}


def on_screen(page, x, y):
    """Where a pixel of a photo is, while all of it shows."""
    box = page.locator("canvas").bounding_box()
    scale = min(box["width"] / SIZE[0], box["height"] / SIZE[1])
    left, top = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    return left + (x - SIZE[0] / 2) * scale, top + (y - SIZE[1] / 2) * scale


def click(page, *points):
    for point in points:
        page.mouse.click(*on_screen(page, *point))


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str))


def ready(page, name):
    expect(page.locator("#name")).to_have_text(name)
    expect(page.locator("#veil")).to_be_hidden()


def saved(page, photo):
    expect(page.locator("#saving")).to_have_text("Saved")
    marking = json.loads((photo.parent / f"dgcc-labels/{photo.name}.json").read_text())["marking"]
    return np.array(marking["points"])


def near(points, pixels=1):
    return pytest.approx(np.array(points), abs=pixels)


def test_upload_correct_draw_adapt_and_reload(visit, tmp_path):
    uploads = [tmp_path / f"{name}.jpg" for name in ("a", MARKUP, "c")]
    for seed, path in enumerate(uploads):
        scene(path, seed)
    (folder := tmp_path / "photos").mkdir()
    before = CrowdCounter().analyse(uploads[0])
    with served(folder, steps=1) as server:
        page = visit(server.base_url)
        with page.expect_file_chooser() as chooser:
            button(page, "Choose photos").click()
        chooser.value.set_files(uploads)
        expect(page.locator(".card span")).to_have_text([path.name for path in uploads])
        ready(page, "a.jpg")
        assert float(page.inner_text("#count")) == pytest.approx(before.count, abs=0.06)

        click(page, (20, 10), (60, 10), (100, 10), (60, 10))  # in the sky; the last one removes
        drag(page, (100, 10), (120, 20))
        click(page, (20, 10))
        page.keyboard.press("Control+z")
        corrected = [*before.points, (20, 10), (120, 20)]
        assert saved(page, folder / "a.jpg") == near(corrected)
        expect(button(page, "Adapt")).to_be_disabled()
        page.keyboard.press("Enter")
        ready(page, uploads[1].name)
        button(page, "Clear marks").click()
        button(page, "Confirm that nobody is here").click()
        button(page, "Next photo").last.click()
        ready(page, "c.jpg")

        button(page, "Draw a zone").click()
        click(page, *(corners := [(10, 5), (140, 5), (140, 200), (10, 200)]), corners[0])
        page.get_by_label("Zone name").fill(MARKUP)
        button(page, "Save zone").click()
        expect(page.locator("#zones b")).to_have_text(re.compile(r"\d"))
        expect(page.locator("#saving")).to_have_text("Saved")
        zones = Zones.read(folder / "zones.json")
        assert zones.areas[0].name == MARKUP and zones.areas[0].corners == near(corners)

        for seed in range(4):  # enough for some to be held out
            heads = scene(folder / f"b{seed}.jpg", 3 + seed)
            mark(server, f"b{seed}.jpg", heads.tolist())
        page.reload()
        button(page, "Adapt on 6 photos").click()
        expect(page.locator("progress")).to_be_visible()
        page.reload()
        ready(page, "c.jpg")
        expect(page.locator("progress")).to_be_hidden(timeout=900_000)
        assert page.inner_text("#adapt-error") == ""
        name, truth, *both = page.locator("#checks tbody tr").last.locator("td").all_inner_texts()
        assert int(truth) == len(saved(page, folder / name)) and len(both) == 2
        with page.expect_download() as download:
            page.get_by_text("Download the model").click()
        download.value.save_as(model := tmp_path / "room.safetensors")

    after = zones.apply(CrowdCounter(model).analyse(uploads[2]))
    with served(folder) as server:  # all of it outlives the server too
        page = visit(server.base_url)
        page.locator(".card", has_text="a.jpg").click()
        expect(page.locator("#state")).to_have_text("Confirmed")
        expect(page.locator("#count")).to_have_text(str(len(corrected)))
        expect(page.get_by_label("Rename the zone")).to_have_value(MARKUP)
        page.get_by_label("Count with the adapted model").check()
        page.locator(".card").last.click()
        ready(page, "c.jpg")
        expect(page.locator("#estimates")).to_contain_text("before adapting")
        shown = [float(page.inner_text(part)) for part in ("#count", "#zones b")]
        assert shown == pytest.approx([after.count, after.zones[MARKUP]], abs=0.06)
        with page.expect_response(re.compile("heatmap")) as heatmap:
            button(page, "Heat").click()
        assert heatmap.value.ok
    counts = {image.name: note.count for image, note in read_folder(folder).everything.items()}
    assert (len(counts), counts["a.jpg"], counts[uploads[1].name]) == (6, len(corrected), 0)


def test_fingers_mark_and_pinch_on_a_phone(visit, folder):
    (folder / "heads.csv").write_text("image,x,y\na.jpg,140,105\n")
    with served(folder, Access.on("127.0.0.1", "sesame")) as server:
        page = visit(server.base_url.join("/?token=sesame"), **PHONE)
        ready(page, "a.jpg")
        expect(page.locator("#state")).to_have_text("Annotated")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.touchscreen.tap(*on_screen(page, 40, 50))
        (x, y), fingers = on_screen(page, 140, 105), page.context.new_cdp_session(page)
        for kind, apart in (("Start", [-30, 30]), ("Move", [-60, 60]), ("End", [])):
            touches = [{"x": x + offset, "y": y} for offset in apart]
            fingers.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches}
            )
        page.touchscreen.tap(*on_screen(page, 240, 105))  # at twice the size, half as far out
        assert saved(page, folder / "a.jpg") == near([(140, 105), (40, 50), (190, 105)], 2)
        expect(page.locator("#state")).to_have_text("Draft")


def test_keys_add_move_and_remove_marks(visit, folder):
    with served(folder) as server:
        mark(server, "a.jpg", [[10, 10]])
        page = visit(server.base_url)
        ready(page, "a.jpg")
        page.locator("canvas").focus()
        page.keyboard.press("Space")
        assert saved(page, folder / "a.jpg") == near([(10, 10), (140, 105)])
        page.keyboard.press("Shift+ArrowRight")
        x, y = saved(page, folder / "a.jpg")[1]
        assert 141 < x < 145 and y == pytest.approx(105, abs=0.1)
        page.keyboard.press("Space")
        assert saved(page, folder / "a.jpg") == near([(10, 10)])


def test_among_5000_marks_a_drag_pans_and_a_zoomed_click_hits_one(visit, folder):
    grid = [[1.5 + 2.8 * column, 2 + 4.2 * row] for column in range(100) for row in range(50)]
    with served(folder) as server:
        mark(server, "a.jpg", grid)
        page = visit(server.base_url)
        ready(page, "a.jpg")
        drag(page, grid[1010], grid[2020])
        page.mouse.move(*on_screen(page, *grid[2525]))
        for _ in range(4):
            page.mouse.wheel(0, -200)
        click(page, grid.pop(2525))  # zooming has kept it under the mouse
        assert saved(page, folder / "a.jpg").tolist() == grid
        button(page, "Show the whole photo").click()
        button(page, "Erase").click()
        drag(page, (140, 1), (140, 209))
        left = saved(page, folder / "a.jpg")[:, 0]
        assert abs(left - 140).min() > 5 and len(left) > 4500


def test_a_change_waits_for_the_server_and_yields_to_another_window(visit, folder):
    with served(folder) as server:
        mark(server, "a.jpg", [])
        page = visit(server.base_url)
        ready(page, "a.jpg")
        page.context.set_offline(True)
        click(page, (50, 50))
        expect(page.locator("#saving")).to_contain_text("Not saved")
        page.context.set_offline(False)
        assert saved(page, folder / "a.jpg") == near([(50, 50)])
        mark(server, "a.jpg", [[9, 9]])
        click(page, (90, 90))
        expect(page.locator("#toasts")).to_contain_text("another window")
        assert saved(page, folder / "a.jpg") == near([(9, 9)])
        button(page, "Undo").click()
        assert saved(page, folder / "a.jpg") == near([(50, 50), (90, 90)])


def test_the_api_s_page_counts_a_photo(visit, folder):
    with served(folder) as server:
        page = visit(server.base_url.join("/docs"))
        page.get_by_label("Photo").set_input_files(folder / "a.jpg")
        button(page, "Send").click()
        answer = server.post("/count", content=(folder / "a.jpg").read_bytes()).text
        expect(page.locator("#answer")).to_contain_text(answer)
