// The contents, the signs on what scrolls sideways, and the appendix of a printed copy.

const PAPER_WIDTH = 790; // what fits across A4, at the size that print.css gives to outputs
const main = document.querySelector("main");
const contents = document.querySelector(".contents");

if (contents) {
  const wide = matchMedia("(min-width: 1120px)");
  (wide.onchange = () => (contents.open = wide.matches))();

  const links = [...contents.querySelectorAll("a")];
  const headingOf = (link) => document.getElementById(decodeURIComponent(link.hash.slice(1)));
  addEventListener("scroll", () => {
    const here = links.findLast((link) => headingOf(link).getBoundingClientRect().top < 160);
    for (const link of links) link.classList.toggle("here", link === here);
  });
}

function markEdge(box) {
  box.classList.toggle("more-right", box.scrollLeft + box.clientWidth < box.scrollWidth - 2);
}

function markScrolling() {
  const boxes = [...main.querySelectorAll("pre, .output, .scroll, .frame, .display, [style*=overflow]")];
  const scrolling = boxes.map((box) => box.scrollWidth > box.clientWidth + 2);
  boxes.forEach((box, i) => box.classList.toggle("scrolls", scrolling[i]));
  boxes.forEach(markEdge);
}

for (const change of ["load", "resize", "typeset", "input", "toggle"]) {
  addEventListener(change, () => requestAnimationFrame(markScrolling), true);
}
main.addEventListener("scroll", (event) => event.target.matches(".scrolls") && markEdge(event.target), true);

// Paper cannot unfold, so answers, hints and solutions go to the back, as in a book.
function addAppendix() {
  const make = (tag, ...parts) => {
    const element = document.createElement(tag);
    element.append(...parts);
    return element;
  };
  const answers = [];
  const help = [];
  let heading = null;
  for (const block of main.querySelectorAll(".blocks > *")) {
    if (block.matches("h1, h2, h3")) heading = block;
    if (block.matches("details.answer")) {
      block.querySelector("summary")?.setAttribute("data-number", answers.length + 1);
      answers.push(block.cloneNode(true));
    } else if (block.matches("details.hint, details.solution")) {
      if (heading) help.push(make("h3", ...heading.cloneNode(true).childNodes));
      help.push(block.cloneNode(true));
      heading = null;
    }
  }
  if (!answers.length && !help.length) return;
  const appendix = make("section", make("h2", "Answers and help"), ...answers, ...help);
  for (const fold of appendix.querySelectorAll("details")) fold.open = true;
  appendix.className = "appendix";
  main.after(appendix);
}

addEventListener("beforeprint", () => {
  if (document.body.matches(".presenting")) return;
  if (!document.querySelector(".appendix")) addAppendix();
  for (const box of main.querySelectorAll(".output, .scroll, .display:has(mjx-container[width])")) {
    const scrolls = box.scrollWidth > box.clientWidth;
    box.style.setProperty("--on-paper", scrolls ? Math.min(1, PAPER_WIDTH / box.scrollWidth) : 1);
  }
});
addEventListener("afterprint", () => document.querySelector(".appendix")?.remove());
document.querySelector("[data-action=print]").addEventListener("click", () => print());
