"""From cells and outputs to blocks. No kernel is needed: the outputs are given."""

import base64
import html
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_markdown_cell, new_output, new_raw_cell

from course_lib.display.explorer import FRAMES_TYPE
from course_lib.exercises import Project
from course_lib.publish.handouts.chapter import WIDGET_TYPE, as_chapter
from course_lib.publish.handouts.markup import parse
from tests.publish.handouts.made import code, notebook

PICTURE = base64.b64encode(b"some pixels").decode()


def body(*cells, path=Path("a.ipynb"), solutions=True):
    """The chapter as a browser would read it back."""
    return parse(as_chapter(notebook(*cells), path, solutions).body.decode())


def showing(data, metadata=None, **cell_metadata):
    cell = code("result", **cell_metadata)
    cell.outputs = [new_output("display_data", data, metadata=metadata or {})]
    return cell


def formulas(page):
    return [span.get_text() for span in page.select(".math")]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("*from $z^*$ to $z^*$ again*", [r"\(z^*\)", r"\(z^*\)"]),
        (r"$a_i<b$ and $\{c\}_j>d$, so", [r"\(a_i<b\)", r"\(\{c\}_j>d\),"]),
        ("| a | b |\n|---|---|\n| $p(x|y)$ | 1 |", [r"\(p(x|y)\)"]),
        ("$$\na &= b \\\\\n- c\n$$", ["\\[\na &= b \\\\\n- c\n\\]"]),
        (r"\begin{align}a\\b\end{align}", [r"\[\begin{align}a\\b\end{align}\]"]),
        (r"\\(a\\) \\[b\\]", [r"\(a\)", r"\[b\]"]),
        ("<details>\n<summary>$a<b$</summary>\n\n$c\\,d$\n\n</details>", [r"\(a<b\)", r"\(c\,d\)"]),
        ("$2$ and $3x$ and $1 - $", [r"\(2\)", r"\(3x\)", r"\(1 - \)"]),
        (r"It costs \$5, or \$6.", []),
        ("It costs $5, or $6.", []),
        ("`$x$` and\n\n```\n$$y$$\n```\n\n    $z$", []),
        ('<div class="tex2jax_ignore">$x$</div>', []),
    ],
)
def test_formulas_reach_mathjax_as_typed_and_nothing_else_does(source, expected):
    assert formulas(body(source)) == expected


def test_an_escaped_dollar_is_a_dollar():
    assert body(r"\$5 for $x$").p.get_text() == r"$5 for \(x\)"


def test_html_may_put_a_formula_in_brackets():
    page = body(showing({"text/html": r"<p>\(a\) and \[b\]</p>"}), r"\(not in Markdown\)")
    assert formulas(page) == [r"\(a\)", r"\[b\]"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "Words.", "## Section", "Words.\n\n### Part\n\nMore words."]),
            st.sampled_from(["", "-", "slide", "subslide", "fragment", "notes", "skip"]),
        ),
        max_size=8,
    )
)
def test_marks_never_change_the_page_and_never_put_notes_on_a_slide(marked):
    cells = [
        new_markdown_cell(source, metadata={"slideshow": {"slide_type": kind}})
        for source, kind in marked
    ]
    chapter = as_chapter(notebook(*cells), Path("a.ipynb"), True)
    in_order = [block.get_text() for slide in chapter.slides for block in slide.blocks]
    assert "".join(in_order) == body(*(source for source, _ in marked)).get_text()
    shown = "".join(block.get_text() for slide in chapter.slides for block in slide.shown)
    for_slides = "".join(source for source, kind in marked if kind not in ("notes", "skip"))
    assert shown.count("ords.") == for_slides.count("ords.")


def test_without_marks_each_cell_and_each_heading_starts_a_slide():
    cells = "# T", "## A", "One.", "Two.\n\n### B\n\nThree."
    slides = as_chapter(notebook(*cells), Path("a.ipynb"), True).slides
    assert [(s.section, s.title, [block.get_text() for block in s.shown]) for s in slides] == [
        ("T", "", ["T"]),
        ("A", "A", ["One."]),
        ("A", "A", ["Two."]),
        ("A", "B", ["Three."]),
    ]


def test_data_is_never_typeset():
    table = showing({"text/html": "<table><tr><td>$x$ &lt;b&gt;</td></tr></table>"})
    ignored = showing({"text/html": '<div class="mathjax_ignore"><b>$x$</b></div>'})
    page = body(table, ignored, showing({"text/plain": "$x$"}), showing({"text/html": "$y$"}))
    assert formulas(page) == [r"\(y\)"]
    assert page.td.get_text() == "$x$ <b>"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from([*"$\\<>&\"'_* x물", "</script>", "<!--", "</pre>", "\n "])))
def test_any_text_stays_text(pieces):
    text = f"a{''.join(pieces)}z"
    printing = code(text)
    printing.outputs = [new_output("stream", name="stdout", text=text)]
    control = {"label": text, "kind": "choice", "play": False, "texts": [text], "default": 0}
    frames = [{"html": f"<pre>{html.escape(text, quote=False)}</pre>"}]
    explorer = showing({FRAMES_TYPE: {"controls": [control], "frames": frames}})
    page = body(printing, f"```python\n{text}\n```", explorer)
    assert [pre.get_text() for pre in page.select("pre")[:3]] == [f"{text}\n"] * 3
    assert json.loads(page.select_one(".control")["data-texts"]) == [text]
    assert page.option.get_text() == text
    assert json.loads(page.select("figure script")[-1].string) == frames
    assert not formulas(page)


def test_an_explorer_starts_at_its_default_frame_with_its_values_stated():
    controls = [
        {"label": "σ", "kind": "slider", "play": True, "texts": ["1", "2"], "default": 1},
        {"label": "n", "kind": "choice", "play": False, "texts": ["a", "b", "c"], "default": 1},
    ]
    frames = [{"webp": f"frame{i}", "width": 9, "height": 3, "least_width": 6} for i in range(6)]
    data = {FRAMES_TYPE: {"controls": controls, "frames": frames}, "image/png": PICTURE}
    page = body(showing(data, alt="Two hills."))
    assert [(i["src"], i["alt"]) for i in page("img")] == [
        ("data:image/webp;base64,frame4", "Two hills.")
    ]
    assert page.figcaption.get_text() == "σ: 2; n: b"


def test_help_is_folded_and_solutions_can_be_left_out():
    fold = '<details class="{}">\n<summary>S</summary>\n\n{}\n\n</details>\n\n'.format
    help_ = fold("hint", "First." + "\n\n" + fold("hint", "Second.")) + fold("solution", "Secret.")
    verdict = '<div><div class="verdict unattempted">Not attempted</div></div>'
    cells = showing({"text/html": verdict}), showing({"text/markdown": help_}), fold("answer", "A")
    whole, without = body(*cells), body(*cells, solutions=False)
    assert whole.select(".hint > .hint") and "Secret" in whole.select_one(".solution").get_text()
    assert not whole.select("[open], .output") and "attempted" not in str(whole)
    assert "Secret" not in str(without)
    assert [d["class"] for d in without("details")] == [["hint"], ["hint"], ["answer"]]


def test_pictures_of_every_kind_are_embedded(tmp_path):
    (tmp_path / "그림 1.png").write_bytes(b"some pixels")
    pasted = new_markdown_cell('![a](attachment:a%20b.png) <img src="attachment:a b.png">')
    pasted.attachments = {"a b.png": {"image/png": PICTURE}}
    (tmp_path / "week").mkdir()
    page = body(
        pasted,
        "![c](<../그림 1.png>)",
        showing({"image/jpeg": PICTURE}, {"image/jpeg": {"width": 300}}, alt="A hill."),
        showing({"image/svg+xml": "<svg/>"}),
        path=tmp_path / "week" / "a.ipynb",
    )
    assert [image["src"] for image in page("img")] == [
        *[f"data:image/png;base64,{PICTURE}"] * 3,
        f"data:image/jpeg;base64,{PICTURE}",
        "data:image/svg+xml;base64,PHN2Zy8+",
    ]
    assert (page("img")[3]["width"], page("img")[3]["alt"]) == ("300", "A hill.")


def test_a_local_webp_is_embedded(tmp_path):
    (tmp_path / "a.webp").write_bytes(b"some pixels")
    page = body("![a](a.webp)", path=tmp_path / "a.ipynb")
    assert page.img["src"] == f"data:image/webp;base64,{PICTURE}"


def test_tags_remove_a_cell_or_its_input():
    gone = showing({"text/plain": "gone"}, tags=["remove-cell"])
    page = body(gone, showing({"text/plain": "kept"}, tags=["remove-input"]))
    assert [pre.get_text() for pre in page("pre")] == ["kept\n"]


def test_a_project_does_not_speak_of_the_readers_code(capsys):
    Project(4).run_chain  # noqa: B018
    cell = code("run")
    cell.outputs = [new_output("stream", name="stdout", text=capsys.readouterr().out)]
    said = body(cell).select_one(".printed").get_text()
    assert said == "Made with the reference run_chain (step 4.B).\n"


def test_steps_and_problems_look_like_exercises():
    page = body("### Exercise 1.1: a", "### Step 1.A: b", "### Problem 1.2: c", "### Step 1: d")
    assert [h.get("class") for h in page("h3")] == [["exercise"]] * 3 + [None]


def test_what_cannot_be_embedded_is_named_on_the_page_and_to_the_author(capsys):
    page = body("# T", "![A map](https://example.invalid/map.png) ![](gone.png)")
    assert not page.select("[src]")
    assert [a.get_text() for a in page.select(".absent a")] == ["A map", "gone.png"]
    assert "a.ipynb, cell 2: the handout cannot hold gone.png" in capsys.readouterr().out


def test_other_outputs():
    noisy = code("f()", tags=["raises-exception"])
    noisy.outputs = [
        new_output("stream", name="stderr", text="A warning"),
        new_output("stream", name="stdout", text="\x1b[31mred\x1b[0m"),
        new_output("error", ename="ValueError", evalue="no", traceback=[]),
    ]
    widget = showing({WIDGET_TYPE: {"model_id": "1"}, "text/plain": "IntSlider()"})
    page = body(noisy, widget, showing({"text/latex": "$x^2$"}), new_raw_cell("<raw>"), code(""))
    assert [p.get_text() for p in page.select(".printed")] == [
        "red\n",
        "ValueError: no\n",
        "<raw>\n",
    ]
    assert "only in the notebook" in page.select_one(".absent").get_text()
    assert formulas(page) == [r"\(x^2\)"]


def test_titles_and_headings():
    chapter = as_chapter(notebook("# On $p$\n\n**Why?**", "## A b", "## A b"), Path("a"), True)
    assert (chapter.entry.title, chapter.entry.question) == ("On p", "Why?")
    assert [h["id"] for h in chapter.body("h2")] == ["A-b", "A-b-"]
    assert body("No title.", path=Path("1주 <b>.ipynb")).h1.get_text() == "1주 <b>"
