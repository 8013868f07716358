"""The lessons' handouts, built once and opened from disk in Chromium."""

import re
from urllib.parse import unquote

import pytest

from course_lib.publish.handouts import build
from course_lib.publish.running import lessons, read
from tests.browser.handout_checks import CUT_OFF, TOO_WIDE, UNSIGNED, opened, picture, slides

LESSONS = lessons()


@pytest.fixture(scope="module")
def folder(browser, tmp_path_factory):
    return build(LESSONS, tmp_path_factory.mktemp("handouts")).parent


@pytest.fixture(params=LESSONS, ids=lambda path: path.name[:2])
def lesson(request):
    return request.param


@pytest.fixture
def handout(folder, lesson):
    return folder / f"{lesson.stem}.html"


def test_the_index_lists_the_lessons(browser, folder):
    with opened(browser, folder / "index.html", width=390) as page:
        listed = [link.get_attribute("href") for link in page.locator("a").all()]
        assert listed == [f"{lesson.stem}.html" for lesson in LESSONS]
        assert page.evaluate(TOO_WIDE) == []


def test_the_chapter_is_whole_on_a_phone(browser, handout, lesson):
    assert handout.stat().st_size <= 12_000_000
    with opened(browser, handout, width=390, height=844) as page:
        assert page.locator("main details[open]").count() == 0
        assert page.locator("details.solution").count() >= page.locator(".exercise").count() >= 5
        page.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.evaluate(UNSIGNED) == []
        assert not re.findall("not attempted|Running the REFERENCE", page.inner_text("main"))
        for image in page.locator(".frame > img").all():
            least = image.evaluate("(i) => parseInt(i.style.getPropertyValue('--least-width'))")
            assert 0 < least <= image.bounding_box()["width"], image.get_attribute("alt")
        assert all(
            slider.bounding_box()["width"] > 300 for slider in page.get_by_role("slider").all()
        )

        assert page.locator(".math").count() == page.locator(".math > mjx-container").count() > 0
        assert page.locator("[data-mjx-error], [data-mml-node=mtext][fill=red]").count() == 0
        described = page.evaluate("""() => [...document.querySelectorAll(".blocks > *")]
          .flatMap((tag) => [tag.ariaLabel, tag.querySelector("img")?.alt])""")
        assert {c.metadata.alt for c in read(lesson).cells if "alt" in c.metadata} <= {*described}
        assert page.evaluate("[...document.images].every((i) => i.alt && i.naturalWidth)")

        for address in page.evaluate("[...document.links].map((a) => a.getAttribute('href'))"):
            if address.startswith("#"):
                assert page.evaluate("(id) => !!document.getElementById(id)", unquote(address[1:]))
            elif not address.startswith("http"):
                assert (handout.parent / address.split("#")[0]).exists()
        assert page.locator("[rel=next]").count() == (lesson != LESSONS[-1])
        assert page.locator("[rel=prev]").count() == (lesson != LESSONS[0])

        page.evaluate("document.querySelectorAll('pre, code, .output').forEach((c) => c.remove())")
        assert (
            re.findall(r".{0,20}(?:\$|\\[A-Za-z(\[]|@@|\*\*).{0,20}", page.inner_text("main")) == []
        )


def test_every_control_changes_its_picture_by_keyboard(browser, handout):
    with opened(browser, handout) as page:
        explorers = page.locator(".explorer").all()
        assert explorers
        for explorer in explorers:
            for control in explorer.locator(".controls :is(input, select)").all():
                label = control.evaluate("(input) => input.labels[0].firstElementChild.innerText")
                assert label
                default = control.input_value()
                control.press("Home")
                first = picture(explorer)
                control.press("End")
                assert picture(explorer) != first, label
                control.evaluate("(input, value) => input.value = value", default)


def test_without_scripts_each_explorer_shows_a_picture(browser, handout):
    with opened(browser, handout, scripts=False) as page:
        for explorer in page.locator(".explorer").all():
            assert explorer.locator(".frame").bounding_box()["height"] > 50
            assert explorer.locator("> figcaption").is_visible()
        assert page.locator("button:visible, input:visible, select:visible").count() == 0


def test_nothing_is_cut_off_when_presenting(browser, handout, lesson):
    def check():
        assert page.evaluate(CUT_OFF) == [], f"slide {number}"
        zoom = page.locator(".current .blocks").evaluate(
            "(b) => b.style.getPropertyValue('--zoom')"
        )
        assert float(zoom) >= 0.7, f"slide {number}"

    marks = [cell.metadata.slideshow.slide_type for cell in read(lesson).cells]
    with opened(browser, handout) as page:
        for number in slides(page):  # noqa: B007
            check()
            for control in page.locator(".current .controls :is(input, select):visible").all():
                for key in ("Home", "End"):
                    control.press(key)
                    page.evaluate("new Promise(requestAnimationFrame)")
                    check()
        assert number == marks.count("slide")


def test_paper_has_no_controls_and_clips_nothing(browser, handout):
    with opened(browser, handout) as page:
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 657, "height": 900})  # A4, the narrower, less its margins
        assert page.evaluate(TOO_WIDE) == []
        assert page.locator("button:visible, input:visible, select:visible").count() == 0
        assert page.locator(".explorer > figcaption:not(:visible)").count() == 0
        solutions = page.locator(".solution:visible").count()
        assert solutions == page.locator(".appendix .solution[open]").count() >= 5
