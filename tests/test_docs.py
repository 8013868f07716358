"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if ">>>" in text(p)], ids=lambda p: p.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "\n\n".join(re.findall(r"```pycon\n(.*?)```", text(page), flags=re.S))
    examples = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(examples)
    assert attempted and not failed


def test_links():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(
            r'(?:\]\(|src=")(?!https?:)([\w./-]+\.\w+|[\w./-]+/)[#)"]', text(page)
        )
    ]
    assert links
    assert not [link for link in links if not (link[0].parent / link[1]).exists()]
