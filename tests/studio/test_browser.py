import csv
import errno
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from cpde_video.reporting.timeline import Segment
from cpde_video.studio.engine import Engine
from tests.helpers import frame_number, numbered_frames, write_video
from tests.studio.client import EVENTS, FIRST, NASTY, SECOND, mark, spans

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")

_PATIENCE_MILLISECONDS = 60_000
_READ_PICTURE = """video => {
    const pen = new OffscreenCanvas(96, 64).getContext("2d");
    pen.drawImage(video, 0, 0, 96, 64);
    return [...pen.getImageData(0, 0, 96, 5).data];
}"""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=_PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, start):
    """Opens a tab. No page may fail, or ask anything of another address."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 760}), []

    def open_tab(client, screen=""):
        page, own = context.new_page(), (client.server.address, "blob:", "data:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(f"{client.server.address}#{screen}")
        expect(page.locator("main > section")).to_be_visible()
        return page

    yield open_tab
    context.close()
    assert not faults


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def await_picture(page):
    page.locator("video").evaluate(
        "async video => { while (video.readyState < 2 || video.seeking) await new Promise(requestAnimationFrame) }"
    )


def await_frame(page, number):
    deadline, video = time.monotonic() + _PATIENCE_MILLISECONDS / 1000, page.locator("video")
    while (shown := frame_number(np.reshape(video.evaluate(_READ_PICTURE), (5, 96, 4)))) != number:
        assert time.monotonic() < deadline, shown


def await_marks(client, name, expected):
    client.until(lambda _: spans(client.marks(name)) == expected)


def test_from_nothing_to_a_spreadsheet_by_keyboard(client, visit):
    page = visit(client)
    expect(page.locator(".card .name")).to_have_text([FIRST, SECOND])
    press(page, "ArrowRight", "Enter")
    await_picture(page)
    press(page, "a")
    page.keyboard.type(NASTY)
    press(page, "Enter")
    expect(page.locator(".lane-name span")).to_have_text(NASTY)
    press(page, *["ArrowRight"] * 3, "1", *["ArrowRight"] * 3, "1")
    await_marks(client, FIRST, [(3, 6, NASTY)])
    expect(page.locator(".spans button.suggested")).to_have_count(2)

    client.settled()
    press(page, "r")
    expect(page.locator(".asked h1")).to_have_text(f"Is this {NASTY}?")
    asked = page.inner_text(".asked a")
    press(page, "n")
    expect(page.locator(".scoreboard b")).to_have_text(["0", "1"])
    press(page, "Control+z")
    expect(page.locator(".asked a")).to_have_text(asked)
    for count in range(1, 5):
        press(page, "y")
        expect(page.locator(".scoreboard b")).to_have_text([str(count), "0"])
    press(page, "w")
    expect(page.frame_locator("iframe").locator("h1")).to_be_visible()
    press(page, "Escape", "t")

    expect(page.get_by_text("found 5 of 5 marks")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Spreadsheet").press("Enter")
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    true = [(name, start) for name, events in EVENTS.items() for start, _, _ in events]
    assert [(row["path"], row["label"], row["status"]) for row in rows] == [
        (name, NASTY, "confirmed") for name, _ in true
    ]
    assert np.allclose([float(row["start"]) for row in rows], [start for _, start in true], atol=1)

    page.set_viewport_size({"width": 360, "height": 740})
    for key, part in {
        "v": ".card",
        "m": ".lane-name",
        "r": ".sidebar .settings",
        "t": ".tile",
        "?": ".shortcuts",
    }.items():
        press(page, key)
        expect(page.locator(part).first).to_be_visible()
        assert page.evaluate("[document.body, main].every(each => each.scrollWidth <= 360)")


def test_drawing_dragging_and_editing_show_in_a_second_tab(client, visit):
    for name in ("jump", "wave"):
        client.edit("add action", name=name)
    other, page = visit(client, "mark"), visit(client, "mark")
    await_picture(page)

    def drag(element, *shares):
        box = page.locator(element).bounding_box()
        for (across, down), act in zip(shares, (page.mouse.down, page.mouse.up), strict=True):
            page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=2)
            act()

    for start, end, expected in ((2, 4, (2, 4)), (3, 4, (3, 5)), (5, 6, (3, 6))):
        drag("canvas", (start / 30, 0.4), (end / 30, 0.4))
        await_marks(client, FIRST, [(*expected, "jump")])
    press(page, "Shift+Digit2")
    expect(other.locator(".spans button.confirmed .label")).to_have_text(["wave"])

    page.get_by_label("Edit wave").click()
    page.get_by_label("Merge into").select_option("jump")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".lane-name span")).to_have_text(["jump"])
    press(page, "End", "d", "ArrowUp", "Delete")
    await_marks(client, FIRST, [])
    press(page, "g")
    drag(".drawing", (0.25, 0.25), (0.75, 0.75))
    page.get_by_role("button", name="Watch this region").click()
    project = client.until(lambda state: state["project"]["region"])["project"]
    assert project["region"] == pytest.approx([0.25, 0.25, 0.5, 0.5], abs=0.01)
    assert project["videos"][client.id(FIRST)]["fully_annotated"]


def test_review_trims_and_joins_the_rest_of_an_event(client, visit, monkeypatch):
    def queue(*_):
        return [(client.studio.catalogue.folder / FIRST, Segment(*span, "jump", 0.5)) for span in ((6.5, 8), (12, 16))]

    monkeypatch.setattr(Engine, "queue", queue)
    client.add(FIRST, mark(3, 6))
    client.settled()
    page = visit(client, "review")
    await_picture(page)
    page.get_by_role("button", name="Same event").click()
    expect(page.locator(".asked a")).to_contain_text("0:12")
    press(page, " ", "Home", "Shift+ArrowRight", *["ArrowRight"] * 5, "o", "y")
    await_marks(client, FIRST, [(3, 8, "jump"), (12, 15, "jump")])
    expect(page.get_by_role("heading", name="All reviewed")).to_be_visible()


def test_an_edit_outlasts_a_full_disk_and_a_reload(client, visit, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    client.edit("add action", name="jump")
    page = visit(client, "mark")
    await_picture(page)
    page.on("dialog", lambda dialog: dialog.accept())
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", refuse)
        press(page, "1", "ArrowRight", "1")
        expect(page.locator("#trouble")).to_contain_text("No space")
        page.reload()
        expect(page.locator(".spans button.confirmed")).to_have_count(1)
        assert client.marks(FIRST) == []
    expect(page.locator("#trouble")).to_be_empty()
    await_marks(client, FIRST, spans([mark(0, 1)]))


def test_the_player_shows_the_frame_that_the_model_sees(start, visit, tmp_path):
    codecs = {"a.mp4": "libx264", "b.avi": "mpeg4", "c.ts": "libx264", "d.mov": "mjpeg"}
    for name, codec in codecs.items():
        write_video(tmp_path / "in" / name, numbered_frames(130), codec, "yuvj420p" if codec == "mjpeg" else "yuv420p")
    page = visit(start(tmp_path / "in"), "mark")
    for name in codecs:
        expect(page.locator("h1")).to_have_text(name)
        await_picture(page)
        assert page.get_attribute("video", "src").startswith("api/" if name == "a.mp4" else "blob:")
        # Frame 99 is the last of a piece that has not been fetched when it is asked for.
        for key, number in (
            (".", 1),
            ("Shift+ArrowRight", 101),
            (",", 100),
            (",", 99),
            ("End", 129),
            ("ArrowLeft", 119),
        ):
            press(page, key)
            await_frame(page, number)
            expect(page.locator(".time b")).to_have_text(f"0:{number / 10:05.2f}")
        press(page, " ")
        expect(page.locator("video")).to_have_js_property("ended", True)
        press(page, "PageDown")
