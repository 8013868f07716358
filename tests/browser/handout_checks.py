"""Opening a handout from disk, and what the tests ask of the page."""

from contextlib import contextmanager

# What sticks out of the window, or is hidden by a box that scrolls, on the current slide.
CUT_OFF = """() =>
  [...document.querySelectorAll(".blocks, .blocks > *, main :is(pre, .output, .display, img)")]
  .filter((box) => box.checkVisibility())
  .filter((box) => {
    const { left, top, right, bottom } = box.getBoundingClientRect();
    const outside = left < 0 || top < 0 || right > innerWidth + 1 || bottom > innerHeight + 1;
    const tall = box.matches(".blocks") && box.scrollHeight > box.clientHeight + 1;
    return outside || tall || box.scrollWidth > box.clientWidth + 1;
  })
  .map((box) => box.innerText.trim().slice(0, 60))"""

TOO_WIDE = """() => [...document.querySelectorAll("main *, .appendix *")]
  .filter((box) => box.checkVisibility() && !box.closest("svg *, mjx-assistive-mml"))
  .filter((box) => box.getBoundingClientRect().right > innerWidth + 1)
  .map((box) => box.outerHTML.slice(0, 80))"""

# What scrolls sideways, and does not say so.
UNSIGNED = """async () => {
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  return [...document.querySelectorAll("main :not(svg *, input, select)")]
    .filter((box) => box.checkVisibility() && box.scrollWidth > box.clientWidth + 2)
    .filter((box) => getComputedStyle(box).overflowX === "auto")
    .filter((box) => !getComputedStyle(box, "::before").content.includes("sideways"))
    .map((box) => box.outerHTML.slice(0, 80));
}"""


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
    """Present, and stop at each slide in turn, when all of it has appeared."""
    page.keyboard.press("p")
    total = int(page.inner_text(".slide-number").split("/")[1])
    for number in range(1, total + 1):
        assert page.inner_text(".slide-number") == f"{number} / {total}"
        while page.locator(".current .next-step").count():
            page.keyboard.press("PageDown")
        yield number
        page.keyboard.press("PageDown")


def seen(page):
    """The words on the current slide."""
    return " ".join(page.inner_text(".current").split())


def toggle(summary):
    """Click a fold, and wait until the page has answered."""
    summary.evaluate("""(summary) => new Promise((done) => {
      const answered = () => requestAnimationFrame(done);
      summary.parentElement.addEventListener("toggle", answered, { once: true });
      summary.click();
    })""")


def picture(explorer):
    return explorer.locator(".frame").inner_html()
