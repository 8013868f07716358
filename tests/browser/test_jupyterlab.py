"""Lesson 4 in a real JupyterLab, started both ways."""

import shutil
import urllib.error
import urllib.request

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from course_lib.publish.refresh import refresh
from course_lib.publish.running import lessons
from tests.browser import lab

SOON = {"timeout": 60_000}


def pixels(image):
    script = (
        "async image => [...new Uint8Array(await (await fetch(image.src)).arrayBuffer())].join()"
    )
    return image.evaluate(script)


def changes(image, action):
    source, before = image.get_attribute("src"), pixels(image)
    action()
    expect(image).not_to_have_attribute("src", source, **SOON)
    return pixels(image) != before


def test_course_lab_opens_lesson_1_on_loopback_behind_a_token(browser, tmp_path):
    with lab.serve(lab.COURSE_LAB, tmp_path / "내 notebooks", tmp_path) as server:
        assert server["hostname"] == "127.0.0.1"
        page = browser.new_page()
        lab.visit(page, server)
        expect(page.locator(".jp-Notebook h1")).to_contain_text("1. ", **SOON)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
            direct.open(server["url"] + "api/contents")
        refusal.value.close()
        page.close()


def test_sigma_moves_the_picture_and_a_saved_notebook_reopens_with_it(browser, tmp_path):
    lesson = shutil.copy(
        next(p for p in lessons() if p.name.startswith("04")), tmp_path / "4.ipynb"
    )
    with lab.serve(lab.PLAIN_LAB, tmp_path, tmp_path) as server:
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        lab.visit(page, server, "lab/tree/4.ipynb")
        lab.run_all(page)
        expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)

        cell = page.locator(".jp-CodeCell", has_text="views.step_sizes(log_mixture")
        picture = cell.locator("img.widget-image")
        assert changes(picture, lambda: cell.locator(".noUi-handle").first.press("ArrowRight"))
        expect(cell.locator(".widget-readout").first).to_have_text("0.2")
        assert changes(picture, cell.get_by_role("button", name="New draw").click)

        stepper = page.locator(".jp-CodeCell", has_text="views.one_step(")
        play = stepper.locator(".widget-play button").first
        assert changes(stepper.locator("img.widget-image"), play.click)
        play.click()

        lab.command(page, "docmanager:save")
        assert "widget-view" not in lesson.read_text(encoding="utf-8")
        page.evaluate("window.jupyterapp.serviceManager.sessions.shutdownAll()")
        lab.visit(page, server, "lab/tree/4.ipynb")
        expect(cell.locator(".jp-RenderedImage img")).to_be_visible(**SOON)
        expect(page.get_by_text("model not found")).to_have_count(0)
        page.close()


def write(path, *sources):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [new_code_cell(source) for source in sources]
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    return path


LISTINGS = [
    "from course_lib.display import show_source\nshow_source(show_source)",
    "from course_lib.exercises import check\ncheck('4.2', lambda *_: ...)",
]
LINES_ADDED = """code => {
    const lineHeight = parseFloat(getComputedStyle(code).lineHeight);
    const written = code.textContent.trimEnd().split("\\n").length;
    return Math.round(code.parentElement.clientHeight / lineHeight) - written;
}"""


def test_listings_keep_their_lines_whole_in_a_narrow_window_trusted_or_not(browser, tmp_path):
    path = write(tmp_path / "listings.ipynb", *LISTINGS)
    refresh(path)

    def lines_added_by_wrapping():
        listings = page.locator(".jp-RenderedMarkdown pre > code")
        expect(listings).to_have_count(2, **SOON)
        page.locator("details.solution > summary").click()
        return [listing.evaluate(LINES_ADDED) for listing in listings.all()]

    with lab.serve(lab.PLAIN_LAB, tmp_path, tmp_path) as server:
        page = browser.new_page(viewport={"width": 800, "height": 1000})
        lab.visit(page, server, "lab/tree/listings.ipynb")
        assert lines_added_by_wrapping() == [0, 0]
        lab.run_all(page)
        assert lines_added_by_wrapping() == [0, 0]
        page.close()
