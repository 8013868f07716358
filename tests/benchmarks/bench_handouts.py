"""The handouts: their build time, their sizes, and how soon a control changes its picture."""

import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib.publish.handouts import build
from course_lib.publish.running import lessons
from tests.benchmarks.harness import timed
from tests.browser.chromium import chromium
from tests.browser.handout_checks import opened

# Each value of each control, timed until its picture is decoded and the page is laid out.
MOVES = """async () => {
  const times = [];
  for (const input of document.querySelectorAll(".controls :is(input, select)")) {
    const figure = input.closest("figure");
    figure.scrollIntoView();
    for (let value = 0; value < (input.length ?? Number(input.max) + 1); value++) {
      await new Promise((done) => requestAnimationFrame(() => setTimeout(done, 30)));
      const began = performance.now();
      input.value = value;
      input.dispatchEvent(new Event("input", { bubbles: true }));
      await figure.querySelector(".frame > img")?.decode();
      figure.offsetHeight;
      times.push(performance.now() - began);
    }
  }
  return times;
}"""


def run():
    with TemporaryDirectory() as folder, chromium() as browser:
        seconds, _ = timed(lambda: build(lessons(), Path(folder)))
        yield {"work": f"build {len(lessons())} handouts", "time (s)": seconds}
        for lesson in lessons():
            handout = Path(folder, f"{lesson.stem}.html")
            with opened(browser, handout) as page:
                ready = page.evaluate("performance.now()")
                moves = page.evaluate(MOVES)
            yield {
                "handout": lesson.stem,
                "size (MB)": handout.stat().st_size / 1e6,
                "open and typeset (s)": ready / 1000,
                "median move (ms)": float(statistics.median(moves)),
                "slowest move (ms)": float(max(moves)),
            }
