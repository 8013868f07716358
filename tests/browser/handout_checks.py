"""Opening a handout from disk, and what the tests ask of the page."""

from contextlib import contextmanager

# What sticks out of the window, or is hidden by a box that scrolls, on the current slide.
CUT_OFF = """() =>
  [...document.querySelectorAll(".sheet, main > *, main :is(pre, .output, .display)")]
  .filter((box) => box.checkVisibility())
  .filter((box) => {
    const { left, top, right, bottom } = box.getBoundingClientRect();
    const outside = left < 0 || top < 0 || right > innerWidth + 1 || bottom > innerHeight + 1;
    const tall = box.matches(".sheet") && box.scrollHeight > box.clientHeight + 1;
    return outside || tall || box.scrollWidth > box.clientWidth + 1;
  })
  .map((box) => box.innerText.trim().slice(0, 60))"""

TOO_WIDE = """() => [...document.querySelectorAll("main *, .appendix *")]
  .filter((box) => box.checkVisibility() && !box.closest("svg *, mjx-assistive-mml"))
  .filter((box) => box.getBoundingClientRect().right > innerWidth + 1)
  .map((box) => box.outerHTML.slice(0, 80))"""


@contextmanager
def opened(browser, path, width=1280, height=720, scripts=True):
    """The page, typeset. Leaving it fails on any console error or request for another file."""
    size = {"width": width, "height": height}
    page = browser.new_page(viewport=size, java_script_enabled=scripts, offline=True)
    faults, allowed = [], (path.as_uri(), "data:")
    page.on("request", lambda asked: asked.url.startswith(allowed) or faults.append(asked.url))
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    try:
        page.goto(path.as_uri())
        page.evaluate("window.MathJax?.startup.promise")
        yield page
        assert faults == []
    finally:
        page.close()


def slides(page):
    """Present, and stop at each slide in turn."""
    page.keyboard.press("p")
    total = int(page.inner_text(".slide-number").split("/")[1])
    for number in range(1, total + 1):
        assert page.inner_text(".slide-number") == f"{number} / {total}"
        yield number
        page.keyboard.press("PageDown")


def toggle(summary):
    """Click a fold, and wait until the page has answered."""
    summary.evaluate("""(summary) => new Promise((done) => {
      summary.parentElement.addEventListener("toggle", () => done(), { once: true });
      summary.click();
    })""")


def picture(explorer):
    return explorer.locator(".frame").inner_html()
