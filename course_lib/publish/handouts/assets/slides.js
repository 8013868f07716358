// Presenting. A slide is a run of the page's own blocks, with all the others hidden, so that
// explorers and folds keep their state. Slides are laid out at 1280 by 720 and scaled to the window.

const { body } = document;
const main = document.querySelector("main");
const sheet = document.querySelector(".sheet");
const blocks = [...main.children];
const HEADING = "h1, h2, h3";
const PICTURE = "figure, .output";
const MOST_GROWTH = 1.5; // pictures hold this many pixels for each pixel of the page
const LEAST_ZOOM = 0.5; // what is still too tall at this size scrolls

let slides = []; // each is a list of pieces: { block, height, rows }, rows being null for all of it
let current = 0;

const presenting = () => body.classList.contains("presenting");
const rowsOf = (block) => [...block.querySelectorAll(":scope > :is(.line, li), tbody > tr")];
const overflows = () => sheet.scrollHeight > sheet.clientHeight;

// A block's pieces: itself, or if it is taller than a slide, equal runs of its lines or rows.
function piecesOf(block, room) {
  const height = block.offsetHeight + parseFloat(getComputedStyle(block).marginTop);
  const rows = block.matches("figure, details") ? [] : rowsOf(block);
  if (height <= room * 1.12 || rows.length < 2) return [{ block, height, rows: null }];
  const count = Math.min(rows.length, Math.ceil(height / (room * 0.92)));
  const cuts = Array.from({ length: count + 1 }, (_, i) => {
    const even = Math.round((i * rows.length) / count);
    const afterBlank = (j) => j < rows.length && rows[j - 1]?.textContent === "\n";
    return (i && i < count && [0, 1, -1, 2, -2, 3, -3].map((d) => even + d).find(afterBlank)) || even;
  });
  return cuts.slice(1).map((end, i) => ({
    block,
    height: (height * (end - cuts[i])) / rows.length,
    rows: rows.slice(cuts[i], end),
  }));
}

// What it costs to end a slide between two blocks. An empty slide would cost 1.
function breakCost(before, after) {
  if (before.matches(HEADING) || after.matches("details")) return 5;
  if (after.firstChild?.classList?.contains("display")) return 2;
  if (before.matches("p") && /[\w:,]\s*$/.test(before.textContent)) return 2; // in mid-sentence
  if (after.matches("p") && /^\(?[a-z]/.test(after.textContent)) return 2;
  if (before.matches("pre") && !after.dataset.cell) {
    return after.matches("figure") && before.children.length > 1 ? 0.1 : 0.8; // code, then its output
  }
  if (before.matches(".exercise + *")) return 1;
  if (before.matches(PICTURE) && after.matches("p")) return 0.3;
  return after.dataset.cell ? 0 : 0.15;
}

// Whether a slide that holds `first` may not go on to hold `later`.
function apart(first, later) {
  if (later.matches(HEADING)) return !first.matches(HEADING);
  if (first.matches(".question, .answer, .solution")) return true; // what follows gives it away
  if (first.matches(".explorer") || later.matches(".explorer")) return !first.matches(HEADING);
  return first.matches("figure") && later.matches("figure, pre.input");
}

// Choose the breaks as TeX chooses those of a paragraph: by the least total cost.
function paginate() {
  reveal();
  main.style.zoom = 1;
  main.style.setProperty("--growth", 1.15);
  const answers = main.querySelectorAll("details.answer:not([open])");
  const help = main.querySelectorAll("details:is(.hint, .solution)[open]");
  const flip = () => [...answers, ...help].forEach((fold) => (fold.open = !fold.open));
  flip(); // an answer has its room kept for it; a hint or solution makes room when it is opened
  const room = sheet.clientHeight;
  const pieces = blocks.filter((block) => block.offsetHeight).flatMap((b) => piecesOf(b, room));
  flip();

  const best = [{ cost: 0, slides: [] }];
  for (let end = 1; end <= pieces.length; end++) {
    best[end] = { cost: Infinity };
    for (let start = end - 1, height = 0; start >= 0; start--) {
      const slide = pieces.slice(start, end);
      const first = slide[0].block;
      const fill = (height += slide[0].height) / room;
      const clash = (piece) => piece.block === first || apart(first, piece.block);
      if (slide.length > 1 && (fill > 1.3 || slide.slice(1).some(clash))) break;
      const cost =
        best[start].cost +
        (fill > 1 ? 8 * (fill - 1) : (1 - fill) ** 2) +
        (start ? breakCost(pieces[start - 1].block, first) : 0);
      if (cost < best[end].cost) best[end] = { cost, slides: [...best[start].slides, slide] };
    }
  }
  slides = best.at(-1).slides;
}

function reveal() {
  for (const hidden of main.querySelectorAll(".off-slide")) hidden.classList.remove("off-slide");
}

function show(number) {
  current = Math.max(0, Math.min(number, slides.length - 1));
  const slide = slides[current];
  for (const block of blocks) block.classList.add("off-slide");
  for (const { block, rows } of slide) {
    block.classList.remove("off-slide");
    for (const row of rowsOf(block)) row.classList.toggle("off-slide", !!rows && !rows.includes(row));
  }
  const section = blocks.slice(0, blocks.indexOf(slide[0].block)).findLast((b) => b.matches("h1, h2"));
  const head = slide[0].block.matches("h1, h2") ? [] : (section?.cloneNode(true).childNodes ?? []);
  document.querySelector(".running-head").replaceChildren(...head);
  document.querySelector(".slide-number").textContent = `${current + 1} / ${slides.length}`;

  main.style.zoom = 1;
  main.style.setProperty("--growth", MOST_GROWTH);
  const opened = slide.findLastIndex(({ block }) => block.matches("details[open]:not(.answer)"));
  for (const { block } of slide.slice(0, Math.max(opened, 0))) {
    if (overflows() && !block.matches(HEADING)) block.classList.add("off-slide");
  }
  shrink();
  sheet.scrollTop = 0;
}

// Pictures give up their extra size first, and then everything shrinks together.
function shrink() {
  const tooWide = (box) => box.scrollWidth > box.clientWidth + 1;
  const boxes = [...main.querySelectorAll(":scope > :not(.off-slide)")].flatMap((block) => [
    block,
    ...block.querySelectorAll(".output, .scroll, .display"),
  ]);
  let growth = Number(main.style.getPropertyValue("--growth"));
  let zoom = Number(main.style.zoom);
  while ((overflows() || boxes.some(tooWide)) && zoom > LEAST_ZOOM) {
    if (growth > 1) main.style.setProperty("--growth", (growth -= 0.025));
    else main.style.zoom = zoom -= 0.02;
  }
}

// Show the slide of a block, or of the next block that is not hidden.
function showBlock(block, row = null) {
  const reached = (piece) =>
    piece.block === block
      ? !row || !piece.rows || piece.rows.includes(row)
      : blocks.indexOf(piece.block) > blocks.indexOf(block);
  const number = slides.findIndex((slide) => slide.some(reached));
  show(number < 0 ? slides.length - 1 : number);
}

function layOutAgain() {
  if (!presenting()) return;
  const { block, rows } = slides[current][0];
  paginate();
  showBlock(block, rows?.[0]);
}

function scale() {
  body.style.setProperty("--scale", Math.min(innerWidth / 1280, innerHeight / 720));
}

const actions = {
  present() {
    const reading = blocks.find((block) => block.getBoundingClientRect().bottom > 40);
    body.classList.add("presenting");
    scale();
    paginate();
    showBlock(reading ?? blocks.at(-1));
  },
  leave() {
    body.classList.remove("presenting");
    reveal();
    main.removeAttribute("style");
    if (document.fullscreenElement) document.exitFullscreen();
    if (current) slides[current][0].block.scrollIntoView();
    else scrollTo(0, 0);
  },
  code() {
    const hidden = body.classList.toggle("without-code");
    document.querySelector("[data-action=code]").textContent = hidden ? "Show code" : "Hide code";
    layOutAgain();
  },
  fullscreen: () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
  next: () => show(current + 1),
  previous: () => show(current - 1),
  first: () => show(0),
  last: () => show(Infinity),
};

// A presenter's remote sends PageUp and PageDown, so these turn the page even from a slider.
const ALWAYS = { PageDown: "next", PageUp: "previous", Escape: "leave" };
const LETTERS = { KeyP: "leave", KeyC: "code", KeyF: "fullscreen" };
const MOVES = { ArrowRight: "next", ArrowLeft: "previous", Home: "first", End: "last", " ": "next" };

function actionFor({ key, code, target }) {
  const typing = target.matches("select, textarea, input:not([type=range])");
  // With a Korean or other non-Latin layout, a letter is known by its place on the keyboard.
  const letter = typing ? null : /^[a-z]$/i.test(key) ? `Key${key.toUpperCase()}` : code;
  if (!presenting()) return letter === "KeyP" ? "present" : null;
  const taken = target.matches(`select, textarea, input${key === " " ? ", button, summary" : ""}`);
  return ALWAYS[key] ?? LETTERS[letter] ?? (taken ? null : MOVES[key]);
}

addEventListener("keydown", (event) => {
  const action = !(event.ctrlKey || event.metaKey || event.altKey) && actionFor(event);
  if (!action) return;
  event.preventDefault();
  actions[action]();
});
for (const button of document.querySelectorAll("[data-action]")) {
  button.addEventListener("click", (event) => {
    if (event.detail) button.blur(); // after a mouse click, the space bar should turn the page
    actions[button.dataset.action]?.();
  });
}
addEventListener("resize", scale);
addEventListener("beforeprint", () => presenting() && actions.leave());
addEventListener("hashchange", () => {
  const target = document.querySelector(":target")?.closest("main > *");
  if (presenting() && target) showBlock(target);
});
document.addEventListener("typeset", layOutAgain);
main.addEventListener("input", () => presenting() && shrink());
main.addEventListener("toggle", () => presenting() && show(current), true);
// A prediction leads straight to its explorer, and a bare call is not worth a slide.
for (const code of main.querySelectorAll("pre.input:has(+ .explorer)")) {
  const skipped = code.matches(".answer + *") || code.textContent.startsWith("Explorer(");
  code.classList.toggle("skipped", skipped);
}
for (const list of main.querySelectorAll(":scope > ol")) {
  [...list.children].forEach((item, i) => (item.value = list.start + i)); // numbers survive a cut
}
