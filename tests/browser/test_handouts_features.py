"""Explorers, slides and printing, on a lecturer's own notebook with awkward contents."""

import pytest

from course_lib.publish.handouts import build
from tests.browser.handout_checks import CUT_OFF, TOO_WIDE, UNSIGNED, opened, picture, slides
from tests.publish.handouts.made import code, save

FOLD = '<details class="{}">\n<summary>{}</summary>\n\n{}\n\n</details>\n\n'.format
LONG_CODE = "\n".join(f"line_{i} = {i}" for i in range(70))
CELLS = [
    "# 내 수업 $x^2$\n\nWelcome.",
    "## Predict\n\nWhich?\n\n" + FOLD("answer", "Answer", "That $a<b$."),
    code("import pandas as pd\nfrom course_lib.display import Choice, Explorer, Slider"),
    code("""Explorer(
        lambda step, word: f"<p>{step} $z^{step}$</p><table><tr><td>{word}</td></tr></table>",
        step=Slider(range(4), 1, play=True),
        word=Choice({"$x$": "$x$", "<script>": "&lt;script&gt;"}),
    )"""),
    "## Long things\n\n" + "\n".join(f"{i}. item {i}" for i in range(1, 31)),
    code(LONG_CODE),
    code("pd.DataFrame({'$x$': range(50)})"),
    code("pd.DataFrame([range(10**5, 10**5 + 16)])"),
    "$$" + " + ".join(f"a_{{{i}}}" for i in range(40)) + "$$",
    "$$" + " + ".join(f"a_{{{i}}}" for i in range(20)) + r" \tag{1}$$",
    "$" + " + ".join(f"a_{{{i}}}" for i in range(20)) + "$ and " + "long" * 40,
    "### Exercise 1\n\n" + "Some words. " * 60 + "\n\n"
    + FOLD("solution", "Solution", "```python\n" + "x = 1\n" * 22 + "```"),
    "![A map](https://example.invalid/map.png) [Back to the start](#Predict)",
    code("""from course_lib.display import panels, redrawn, use_style
import matplotlib.pyplot as plt
use_style()
plt.plot([0, 1]);"""),
    code("figure, ax = panels(size=(9, 3))\nax.set_xlabel('x', size=9)\nfigure"),
    code("""figure, ax = panels(size=(8, 3))
draw = redrawn(figure)(lambda size: ax.text(0, 0, "words", size=size))
Explorer(draw, size={"large": 14, "small": 8})"""),
    code("import ipywidgets\nipywidgets.interact(lambda a=6: print('captured', a * 7));"),
]  # fmt: skip


@pytest.fixture(scope="module")
def handout(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("수업 자료")
    build([save(folder / "my class.ipynb", *CELLS)], folder)
    return folder / "my class.html"


@pytest.fixture
def page(browser, handout):
    with opened(browser, handout) as page:
        yield page


def test_controls_choose_their_frame_and_names_stay_as_typed(page):
    explorer = page.locator(".explorer").first
    assert "<p>1 " in picture(explorer) and "<td>$x$</td>" in picture(explorer)
    page.get_by_role("combobox", name="word").select_option(label="<script>")
    page.get_by_role("slider", name="step").press("ArrowRight")
    assert "<p>2 " in picture(explorer) and "<td>&lt;script&gt;</td>" in picture(explorer)
    assert page.get_by_role("slider").get_attribute("aria-valuetext") == "2"
    assert page.locator(":is(.controls, table) mjx-container").count() == 0
    page.emulate_media(media="print")
    assert page.inner_text("figcaption") == "step: 2; word: <script>"


def test_another_widget_leaves_what_it_showed(page):
    assert page.locator("pre.printed").inner_text().strip() == "captured 42"


def test_play_runs_to_the_end_and_then_starts_again(page):
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    button, slider = page.locator(".play"), page.get_by_role("slider")
    button.press("Enter")
    assert (button.inner_text(), slider.input_value()) == ("Pause", "2")
    page.clock.run_for(5000)
    assert (button.inner_text(), slider.input_value()) == ("Play", "3")
    assert "<p>3 " in picture(page.locator(".explorer").first)
    button.press("Enter")
    button.press("Enter")
    page.clock.run_for(5000)
    assert slider.input_value() == "0"


def test_a_formula_in_an_explorer_is_typeset_in_every_frame(page):
    for key in ("Shift", "Home", "End"):
        page.get_by_role("slider").press(key)
        assert page.locator(".frame mjx-container").count() == 1
        assert "\\" not in page.inner_text(".frame")


def test_the_first_link_skips_to_the_lesson(page):
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.tagName") == "MAIN"


def test_a_notebook_without_marks_has_all_its_contents_on_slides(page):
    text = []
    for number in slides(page):
        text += page.inner_text("main").splitlines()
        long = {"item 30", "line_0 = 0", "49\t49"} & {*page.inner_text("main").splitlines()}
        assert long or page.evaluate(CUT_OFF) == [], number  # what is very long scrolls
    assert [line for line in text if line.startswith("line_")] == LONG_CODE.splitlines()
    assert {"Welcome.", "Which?", "item 30", "49\t49", "captured 42"} <= {*text}


def test_presenting_by_keyboard(page):
    page.get_by_role("button", name="Present").click()
    page.keyboard.press("Space")
    assert page.get_by_text("Which?").is_visible() and page.locator(".answer p").is_hidden()
    page.click(".answer summary")
    assert page.locator(".answer p").is_visible()

    page.keyboard.press("PageDown")
    page.keyboard.press("PageDown")
    here, slider = page.inner_text(".slide-number"), page.get_by_role("slider")
    slider.press("ArrowLeft")
    assert (slider.input_value(), page.inner_text(".slide-number")) == ("0", here)
    slider.press("PageDown")
    assert page.locator("input").input_value() == "0" and page.locator("input").is_hidden()

    page.keyboard.press("End")
    while page.get_by_text("Back to the start").is_hidden():
        page.keyboard.press("PageUp")
    page.get_by_text("Back to the start").click()
    page.get_by_text("Which?").wait_for()
    page.keyboard.press("Escape")
    assert page.locator(".blocks > :not(:visible)").count() == 0
    assert 0 <= page.locator("h2").first.bounding_box()["y"] < 100


def test_a_phone_shows_every_letter_at_ten_pixels(page):
    page.set_viewport_size({"width": 390, "height": 844})
    plain, wide, redrawn = page.locator(".frame > img").all()
    assert plain.bounding_box()["width"] <= 390
    for image, inches, points in [(wide, 9, 9), (redrawn, 8, 12)]:
        assert 10 <= points / 72 * image.bounding_box()["width"] / inches < 10.1
    page.get_by_role("combobox", name="size").select_option(label="small")
    assert 10 <= 8 / 72 * redrawn.bounding_box()["width"] / 8 < 10.1
    redrawn.evaluate("(image) => image.parentElement.scrollLeft = 300")
    assert page.get_by_role("combobox", name="size").bounding_box()["x"] > 0
    assert page.get_by_role("slider").bounding_box()["width"] > 300
    assert page.evaluate(UNSIGNED) == []
    assert page.locator(".scrolls").count() >= 4


def test_wide_things_fit_a_phone_and_paper(page):
    page.set_viewport_size({"width": 390, "height": 844})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 657, "height": 900})
    assert page.evaluate(TOO_WIDE) == []
    assert page.locator(".appendix .answer p").is_visible()
    assert page.locator("main .answer p").is_hidden()
