"""Markdown, HTML and code, as fragments of a page.

MathJax is shown only the spans of class `math` that are made here, so nothing else is typeset.
"""

import html
import re

import mistune
from bs4 import BeautifulSoup, NavigableString, Tag
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound

FORMULA = r"""
      (?P<code> (?P<ticks>`+) .+? (?P=ticks) )
    | (?P<dollar> \\{1,2}\$ )
    | \$\$ (?P<display>.+?) \$\$
    | SLASH\[ (?P<bracketed>.+?) SLASH\]
    | (?P<environment> \\begin\{(?P<name>[A-Za-z]+\*?)\} .+? \\end\{(?P=name)\} )
    | SLASH\( (?P<parenthesised>.+?) SLASH\)
    | (?! \$\d [^$]* [\s(–-] \$\d )  # two prices are not a formula
      \$ (?P<inline> (?: \\. | (?!\n\s*\n|</\w) [^$`\\] )+ ) \$
"""
# As in JupyterLab, \( opens a formula in HTML, and Markdown needs its backslash doubled.
MATHS = re.compile(FORMULA.replace("SLASH", r"\\{1,2}"), re.DOTALL | re.VERBOSE)
MARKDOWN_MATHS = re.compile(FORMULA.replace("SLASH", r"\\{2}"), re.DOTALL | re.VERBOSE)
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
PLUGINS = ("table", "strikethrough", "url", "task_lists")
NEVER_TYPESET = "pre, code, script, style, svg, textarea, .tex2jax_ignore, .mathjax_ignore"


def parse(markup: str) -> BeautifulSoup:
    # The wrapper stops Beautiful Soup from warning that a short text looks like a file name.
    soup = BeautifulSoup(f"<body>{markup}</body>", "html.parser")
    for wrapper in soup.select("html, head, body"):
        wrapper.unwrap()
    return soup


def from_markdown(source: str) -> BeautifulSoup:
    """Formulas are set aside first, or Markdown would eat their stars, bars and backslashes."""
    formulas = []

    def set_aside(match: re.Match[str]) -> str:
        if match["code"]:
            return match[0]
        formulas.append(html.escape(match[0]))
        return f"@@maths{len(formulas) - 1}@@"

    renderer = mistune.HTMLRenderer(escape=False, allow_harmful_protocols=["attachment:", "data:"])
    render = mistune.create_markdown(renderer=renderer, plugins=PLUGINS)
    markup = str(render(MARKDOWN_MATHS.sub(set_aside, source)))
    soup = parse(re.sub(r"@@maths(\d+)@@", lambda match: formulas[int(match[1])], markup))
    for wrapper in soup.select("div.listing"):  # which only JupyterLab needs
        wrapper.unwrap()
    for code in soup.select("pre > code:only-child"):
        language = "".join(code.get_attribute_list("class")[:1]).removeprefix("language-")
        code.find_parents("pre")[0].replace_with(listing(code.get_text(), language))
    return mark_maths(soup, NEVER_TYPESET)


def from_html(markup: str) -> BeautifulSoup:
    """An HTML output. Its tables hold data, in which a dollar sign is a dollar sign."""
    return mark_maths(parse(markup), f"table, {NEVER_TYPESET}")


def mark_maths(soup: BeautifulSoup, except_in: str) -> BeautifulSoup:
    plain = {id(text) for tag in soup.select(except_in) for text in tag.find_all(string=True)}
    for text in soup.find_all(string=MATHS):
        if type(text) is NavigableString and id(text) not in plain:  # a comment is a subclass
            text.replace_with(parse(_with_spans(text)))
    return soup


def _with_spans(text: str) -> str:
    markup, done = "", 0
    for match in MATHS.finditer(text):
        markup += html.escape(text[done : match.start()])
        done = match.end()
        if tex := match["display"] or match["bracketed"] or match["environment"]:
            kind = "math display rows" if r"\begin{align" in tex else "math display"
            markup += rf'<span class="{kind}">\[{html.escape(tex)}\]</span>'
        elif tex := match["inline"] or match["parenthesised"]:
            # Punctuation goes inside the span, or a line could begin with a comma.
            stop = re.split(r"[^.,;:?!)]", text[done:], maxsplit=1)[0]
            done += len(stop)
            markup += rf'<span class="math">\({html.escape(tex)}\){stop}</span>'
        else:
            markup += "$" if match["dollar"] else html.escape(match[0])
    return markup + html.escape(text[done:])


def listing(code: str, language: str, kind: str = "source") -> Tag:
    """Highlighted code. Each line is an element, so that a style sheet can count them."""
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        lexer = TextLexer()
    lines = highlight(code, lexer, HtmlFormatter(nowrap=True)).removesuffix("\n").split("\n")
    spans = "".join(f'<span class="line">{line}\n</span>' for line in lines)
    return parse(f'<pre class="{kind}">{spans}</pre>').find_all("pre")[0]
