import csv
import html
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import cpde, write_class_videos

NASTY = '<b>&"x $\\frac$'


@pytest.fixture(scope="module")
def explanation(tmp_path_factory, backbone):
    folder = tmp_path_factory.mktemp("explain")
    examples = write_class_videos(folder / "examples", [NASTY, "plain" * 20], 2)
    clip = shutil.copy(examples / NASTY / "0.mp4", folder / f"{NASTY}.mp4")
    assert cpde("learn", examples, "-o", folder / "file", "--model", backbone) == 0
    assert cpde("explain", folder / "file", clip, "-o", folder / "page.html") == 0
    assert cpde("scan", folder / "file", clip, "--vtt", folder / "a.vtt", "--timeline", folder / "a.png") == 0
    return folder / "page.html"


@pytest.fixture(scope="module")
def analysis(tmp_path_factory, video_run, image_run, corl_run):
    page = tmp_path_factory.mktemp("analyze") / "page.html"
    assert cpde("analyze", video_run, shutil.copytree(image_run, page.with_name(NASTY)), corl_run, "-o", page) == 0
    return page


def test_names_stay_text(explanation, analysis):
    for path in (explanation, analysis, explanation.with_name("a.vtt")):
        assert "<b>" not in path.read_text() and NASTY in html.unescape(path.read_text())


def test_explain_does_not_overwrite_its_input(recognizer_file, examples):
    assert cpde("explain", recognizer_file, examples / "red/0.mp4", "-o", examples / "red/1.mp4") == 1


def test_each_figure_comes_as_png_pdf_and_csv(analysis):
    figures = analysis.with_name("page-figures")
    counts = {"heatmaps": 3, "bins": 2, "top-k": 1, "shared": 2, "components": 1, "classes": 3, "confusion": 3}
    for section, count in counts.items():
        assert [len(list(figures.glob(f"{section}-*.{suffix}"))) for suffix in ("png", "pdf", "csv")] == [count] * 3
    _, *confusion = csv.reader(next(figures.glob("confusion-1-*.csv")).read_text().splitlines())
    _, *classes = csv.reader(next(figures.glob("classes-1-*.csv")).read_text().splitlines())
    assert float(classes[0][1]) == pytest.approx(100 * int(confusion[0][1]) / sum(map(int, confusion[0][1:])))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_pages_fit_desktops_and_phones_and_fetch_nothing(explanation, analysis):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        for path in (analysis, explanation):
            for width in (1280, 360):
                page.set_viewport_size({"width": width, "height": 800})
                page.goto(path.as_uri())
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                assert page.evaluate("document.images.length > 10 && [...document.images].every(i => i.naturalWidth)")
        assert page.inner_text("h1") == NASTY
        assert page.is_visible(".player") and not page.is_visible("#parts")
        page.click("summary")
        *parts, total = map(float, page.locator("#parts .number").all_inner_texts())
        assert sum(parts) == pytest.approx(total, abs=1e-3)
    assert {url for url in requests if not url.startswith("data:")} == {analysis.as_uri(), explanation.as_uri()}
