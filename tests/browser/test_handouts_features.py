"""Explorers, slides and printing, on a lecturer's own notebook with awkward contents."""

import pytest

from course_lib.publish.handouts import build
from tests.browser.handout_checks import CUT_OFF, TOO_WIDE, opened, picture, slides, toggle
from tests.publish.handouts.made import code, save

FOLD = '<details class="{}">\n<summary>{}</summary>\n\n{}\n\n</details>\n\n'.format
LONG_CODE = "\n".join(f"line_{i} = {i}" for i in range(70))
CELLS = [
    "# 내 수업 $x^2$\n\nWelcome.",
    "## Predict\n\nWhich?\n\n" + FOLD("answer", "Answer", "That $a<b$."),
    code("import pandas as pd\nfrom course_lib.display import Choice, Explorer, Slider"),
    code("""Explorer(
        lambda step, word: f"<p>{step} {word}</p>" + "<p>more</p>" * 5 * step,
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
    explorer = page.locator(".explorer")
    assert "<p>1 $x$</p>" in picture(explorer)
    page.get_by_role("combobox", name="word").select_option(label="<script>")
    page.get_by_role("slider", name="step").press("ArrowRight")
    assert "<p>2 &lt;script&gt;</p>" in picture(explorer)
    assert page.get_by_role("slider").get_attribute("aria-valuetext") == "2"
    assert page.locator(":is(.explorer, table) mjx-container").count() == 0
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
    assert "<p>3 " in picture(page.locator(".explorer"))
    button.press("Enter")
    button.press("Enter")
    page.clock.run_for(5000)
    assert slider.input_value() == "0"


@pytest.mark.parametrize("size", [(1280, 720), (1024, 768), (1920, 1080)])
def test_long_things_are_shared_out_among_slides(browser, handout, size):
    text = []
    with opened(browser, handout, *size) as page:
        for number in slides(page):
            text += page.inner_text("main").splitlines()
            assert page.evaluate(CUT_OFF) == [], number
            for summary in page.locator("summary:visible").all():
                toggle(summary)
            for slider in page.locator("input:visible").all():
                slider.press("End")
            assert page.evaluate(CUT_OFF) == [], number
    assert [line for line in text if line.startswith("line_")] == LONG_CODE.splitlines()
    assert [line for line in text if line.startswith("item")] == [
        f"item {i + 1}" for i in range(30)
    ]
    assert all(f"{i}\t{i}" in text for i in range(50))


def test_presenting_by_keyboard(page):
    page.get_by_role("button", name="Present").click()
    page.keyboard.press("Space")
    assert page.get_by_text("Which?").is_visible() and page.locator(".answer p").is_hidden()
    page.click(".answer summary")
    assert page.locator(".answer p").is_visible()

    page.keyboard.press("c")
    page.keyboard.press("PageDown")
    here, slider = page.inner_text(".slide-number"), page.get_by_role("slider")
    slider.press("ArrowLeft")
    assert (slider.input_value(), page.inner_text(".slide-number")) == ("0", here)
    slider.press("PageDown")
    assert page.locator("input").input_value() == "0" and page.locator("input").is_hidden()

    page.keyboard.press("End")
    page.get_by_text("Back to the start").click()
    page.get_by_text("Which?").wait_for()
    page.keyboard.press("Escape")
    assert page.locator("main > :not(:visible)").count() == 0
    assert 0 <= page.locator("h2").first.bounding_box()["y"] < 100


def test_code_can_be_hidden(page):
    page.keyboard.press("p")
    page.keyboard.press("c")
    page.keyboard.press("p")
    assert not any("line_" in page.inner_text("main") for _ in slides(page))


def test_wide_things_fit_a_phone_and_paper(page):
    page.set_viewport_size({"width": 390, "height": 844})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.keyboard.press("p")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 657, "height": 900})
    assert page.evaluate(TOO_WIDE) == []
    assert page.locator(".appendix .answer p").is_visible()
    assert page.locator("main .answer p").is_hidden()
