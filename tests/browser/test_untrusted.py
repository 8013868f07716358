"""JupyterLab removes most styles from the outputs of a notebook that it has not run."""

import nbformat
from nbformat.v4 import new_code_cell, new_notebook, new_output
from playwright.sync_api import expect

from course_lib.data import Corpus
from course_lib.samplers import lda
from course_lib.views import lda_text
from tests.browser import lab


def test_a_passage_keeps_its_colours_and_underlines(browser, tmp_path):
    model = lda.fit(Corpus.from_texts(["cat dog fish eel"]), 3, 5, rng=0)
    html = lda_text.passage(model, 0).data
    cell = new_code_cell(outputs=[new_output("display_data", {"text/html": html})])
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(new_notebook(cells=[cell], metadata=kernel), tmp_path / "passage.ipynb")
    with lab.serve(lab.PLAIN_LAB, tmp_path, tmp_path) as server:
        page = browser.new_page()
        lab.visit(page, server, "lab/tree/passage.ipynb")
        key = page.locator(".jp-RenderedHTML small span")
        for i, line in enumerate(["solid", "double", "dotted"]):
            expect(key.nth(i)).to_have_css("border-bottom-style", line)
            expect(key.nth(i)).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
        page.close()
