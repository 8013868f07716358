"""Presenting a notebook whose cells are marked with slide types."""

import subprocess

import pytest
from nbformat.v4 import new_markdown_cell

from course_lib.publish.handouts import build
from tests.browser.firefox import ARROW_RIGHT
from tests.browser.handout_checks import CUT_OFF, opened, seen, slides
from tests.publish.handouts.made import code, save


def marked(kind, cell, **metadata):
    cell = new_markdown_cell(cell) if isinstance(cell, str) else cell
    cell.metadata.update(metadata, slideshow={"slide_type": kind})
    return cell


CELLS = [
    marked("slide", "# Course\n\n**Why?**"),
    marked("skip", code("import pandas as pd\nfrom course_lib.display import Explorer, panels")),
    marked("slide", "## Balance", title="Flows <b> are equal"),
    marked("notes", "Say $x^2$ aloud."),
    marked("-", r"$$\begin{aligned} a &= b \\ &= c \\ &= d \end{aligned}$$"),
    marked("fragment", "So it holds."),
    marked("subslide", "### Predict\n\nWhich?"),
    marked("-", '<details class="answer">\n<summary>Answer</summary>\n\nThe left.\n\n</details>'),
    marked("-", "That is why."),
    marked("skip", "## Tables\n\nFor readers."),
    marked("slide", code("print('noise')\npd.DataFrame({'column': [7]})"), title="A table"),
    marked("slide", code("print(6 * 7)"), title="Some code"),
    marked("slide", "Removed.", title="Removed", tags=["remove-cell"]),
    marked("slide", code("Explorer(lambda n: panels(1, n)[0], n=[1, 2, 3])"), title="Explore"),
    marked("-", "Things to try:\n\n- Slide it."),
]


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deck")
    build([save(folder / "deck.ipynb", *CELLS)], folder)
    return folder / "deck.html"


@pytest.fixture
def page(browser, handout):
    with opened(browser, handout) as page:
        yield page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def rows(page):
    return page.locator(".current [data-mml-node=mtr]:visible").count()


@pytest.mark.parametrize("size", [(1280, 720), (1024, 768), (1920, 1080)])
def test_each_slide_shows_what_its_marks_say(browser, handout, size):
    with opened(browser, handout, *size) as page:
        shown = []
        for number in slides(page):
            shown.append(seen(page))
            assert page.evaluate(CUT_OFF) == [], number
    assert shown[0] == "Course Why?"
    assert shown[1].startswith("Balance Flows <b> are equal") and "aloud" not in shown[1]
    assert shown[2:] == [
        "Balance Predict Which? Answer The left. That is why.",
        "Tables A table column 0 7",
        "Tables Some code print(6 * 7) 42",
        "Tables Explore n 1 Things to try: Slide it.",
    ]


def test_the_page_has_notes_and_skipped_cells_but_no_slide_titles(page):
    text = page.inner_text("main")
    assert all(words in text for words in ["aloud", "For readers.", "import pandas", "noise"])
    assert "are equal" not in text and "Removed" not in page.content()


def test_rows_and_fragments_appear_one_at_a_time(page):
    press(page, "p")
    states = []
    for key in ["Space", "ArrowRight", "PageDown", "Space", "ArrowLeft"]:
        press(page, key)
        states.append((rows(page), "So it holds." in seen(page)))
    assert states == [(1, False), (2, False), (3, False), (3, True), (3, False)]


def test_an_answer_waits_for_its_key_however_the_slide_is_reached(page):
    page.click(".answer summary")  # as a reader
    page.evaluate("scrollTo(0, 0)")
    press(page, "p", "g")
    page.get_by_role("button", name="4", exact=True).click()
    press(page, "PageUp")
    assert seen(page) == "Balance Predict Which? Answer"
    press(page, "Space")
    assert seen(page).endswith("The left. That is why.")
    press(page, "g", "Enter")
    assert seen(page) == "Balance Predict Which? Answer"
    press(page, "Escape")
    assert page.locator(".answer p").is_hidden()


def test_the_contents_give_sections_and_numbers(page):
    press(page, "p", "g")
    assert page.inner_text(".jump").split() == "Course 1 Balance 2 3 Tables 4 5 6".split()  # noqa: SIM905
    press(page, "Escape")
    assert page.locator(".jump").is_hidden() and seen(page) == "Course Why?"


def test_c_shows_the_code_behind_a_result(page):
    press(page, "p", "End", "PageUp", "PageUp", "c")
    assert "pd.DataFrame" in seen(page) and page.evaluate(CUT_OFF) == []
    press(page, "c")
    assert "pd.DataFrame" not in seen(page)


def test_the_place_survives_a_reload(page):
    press(page, "p", "Space", "Space")
    page.reload()
    page.evaluate("MathJax.startup.promise")
    assert (page.inner_text(".slide-number"), rows(page)) == ("2 / 6", 2)
    press(page, "Escape")
    page.reload()
    assert page.get_by_text("For readers.").is_visible()


def test_the_notes_follow_in_a_second_window_and_can_turn_the_slides(page):
    press(page, "p")
    with page.expect_popup() as opening:
        press(page, "n")
    notes = opening.value
    press(page, "Space")
    assert "aloud" in notes.inner_text("body") and "Next: Predict" in notes.inner_text("body")
    assert notes.evaluate("document.querySelector('.math use').getBBox().width") > 0
    press(notes, *["PageDown"] * 4)
    assert "The left." in notes.inner_text("body") and "aloud" not in notes.inner_text("body")
    assert seen(page) == "Balance Predict Which? Answer"


def test_printing_gives_a_slide_to_a_page(page, tmp_path):
    press(page, "p")
    page.pdf(path=tmp_path / "deck.pdf", prefer_css_page_size=True)
    text = subprocess.check_output(["pdftotext", tmp_path / "deck.pdf", "-"], encoding="utf-8")
    pages = text.split("\f")[:-1]
    wanted = ["Why?", "So it holds.", "Which?", "column", "42", "Slide it."]
    assert all(words in printed for words, printed in zip(wanted, pages, strict=True))
    assert "The left." not in text and "aloud" not in text
    assert seen(page) == "Course Why?"


def test_firefox_loads_slides_and_presents(firefox, handout):
    firefox.open(handout)
    assert firefox.evaluate("document.querySelectorAll('.math > mjx-container').length") == 2
    source = "document.querySelector('.frame > img').src"
    first = firefox.evaluate(source)
    firefox.evaluate("document.querySelector('[type=range]').focus({ preventScroll: true })")
    firefox.press(ARROW_RIGHT)
    assert firefox.evaluate(source) != first

    firefox.evaluate("document.activeElement.blur(), scrollTo(0, 0)")
    firefox.press("p")
    shown = []
    for _ in range(9):
        firefox.press(ARROW_RIGHT)
        assert firefox.evaluate(f"({CUT_OFF})()") == []
        shown.append(firefox.evaluate("document.querySelector('.current').innerText"))
    assert ["So it holds." in text for text in shown[:4]] == [False, False, False, True]
    assert ["The left." in text for text in shown[4:6]] == [False, True]
    assert "Things to try" in shown[-1]
