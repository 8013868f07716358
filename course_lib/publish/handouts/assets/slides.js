// Presenting. The slides are the page's own blocks, laid out at 1280 by 720 and scaled to the window.

const { body } = document;
const main = document.querySelector("main");
const jump = document.querySelector(".jump");
const slides = [...main.querySelectorAll(":scope > .slide:not(.empty)")];
const LEAST_PERCENT = 40; // what is still too large at this size scrolls

const revealed = slides.map(() => 0); // how many of each slide's steps have been taken
let current = 0;
let notes = null; // the speaker's window

const presenting = () => body.classList.contains("presenting");
const copies = (nodes) => [...nodes].map((node) => node.cloneNode(true));

// What waits for a key: fragments, answers, and each row of a derivation after its first.
function stepsOf(slide) {
  const all = slide.querySelectorAll("[data-deck=fragment], details.answer, .math.rows");
  const shown = [...all].filter((step) => !step.closest("[data-deck=note], [data-deck=skipped], .hint, .solution"));
  const laterRows = (formula) => formula.querySelector("[data-mml-node=mtable]")?.querySelectorAll(":scope > g ~ g");
  return shown.flatMap((step) => (step.matches(".rows") ? [...(laterRows(step) ?? [])] : step));
}

function fit(slide) {
  const blocks = slide.querySelector(".blocks");
  const boxes = [blocks, ...blocks.querySelectorAll("pre, .output, .scroll, .display")];
  const tooWide = (box) => box.scrollWidth > box.clientWidth + 1;
  const tooLarge = () => blocks.scrollHeight > blocks.clientHeight + 1 || boxes.some(tooWide);
  for (let percent = 100; percent >= LEAST_PERCENT; percent -= 2) {
    blocks.style.setProperty("--zoom", percent / 100);
    if (!tooLarge()) break;
  }
}

function show(number = current) {
  slides[current].classList.remove("current");
  current = Math.max(0, Math.min(number, slides.length - 1));
  const slide = slides[current];
  slide.classList.add("current");
  const steps = stepsOf(slide);
  steps.forEach((step, i) => step.classList.toggle("next-step", i === revealed[current]));
  // An answer is open but unseen until its turn, so that nothing moves when it appears.
  for (const step of steps) if (step.matches(".answer")) step.open = true;
  fit(slide);
  document.querySelector(".slide-number").textContent = `${current + 1} / ${slides.length}`;
  history.replaceState(null, "", `#slide-${current + 1}.${revealed[current]}`);
  writeNotes();
}

function goTo(number, steps = 0) {
  if (!slides.length) return; // every cell is skipped
  number = Math.max(0, Math.min(number, slides.length - 1));
  revealed[number] = steps;
  body.classList.add("presenting");
  show(number);
}

// The slide that holds an element of the page, or else the one before it.
function slideOf(element) {
  const reached = (slide) => slide.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING;
  return slides.findLastIndex(reached);
}

function followAddress() {
  const place = location.hash.match(/^#slide-(\d+)(?:\.(\d+))?$/);
  const target = document.querySelector("main :target");
  if (place) goTo(place[1] - 1, Number(place[2] ?? 0));
  else if (presenting() && target) goTo(slideOf(target));
}

function writeNotes() {
  if (!notes || notes.closed) return;
  const part = (name, ...nodes) => {
    const box = Object.assign(document.createElement("div"), { className: name });
    box.append(...nodes);
    return box;
  };
  const titleOf = (slide) => copies((slide.querySelector("h1") ?? slide.querySelector(".slide-title")).childNodes);
  const spoken = copies(slides[current].querySelectorAll(".blocks > :is([data-deck=note], .answer:not([data-deck=skipped]))"));
  for (const block of spoken) if (block.matches("details")) block.open = true;
  const after = slides[current + 1];
  notes.document.head.replaceChildren(...copies(document.querySelectorAll("title, head style")));
  notes.document.body.className = "speaker scripted";
  notes.document.body.replaceChildren(
    part("now", `${current + 1} / ${slides.length}: `, ...titleOf(slides[current])),
    part("blocks", ...spoken),
    part("then", ...(after ? ["Next: ", ...titleOf(after)] : ["This is the last slide."])),
    ...copies(document.querySelectorAll("#MJX-SVG-global-cache")),
  );
}

// The contents list sections and slide numbers. A slide's title might give an answer away.
function writeContents() {
  jump.replaceChildren();
  slides.forEach((slide, number) => {
    const heading = slide.querySelector(".blocks > :is(h1, h2):first-child") ?? slide.querySelector(".running-head");
    const section = heading.textContent.trim() && heading.textContent;
    if (!number || (section && section !== jump.lastChild.firstChild.textContent)) {
      const row = jump.appendChild(document.createElement("div"));
      row.appendChild(document.createElement("span")).append(...copies(heading.childNodes));
    }
    const button = jump.lastChild.appendChild(document.createElement("button"));
    Object.assign(button, { textContent: number + 1, autofocus: number === current });
    button.addEventListener("click", () => {
      jump.close();
      document.activeElement.blur();
      goTo(number);
    });
  });
}

const actions = {
  present() {
    const blocks = [...main.querySelectorAll(".blocks > *")];
    const reading = blocks.find((block) => block.getBoundingClientRect().bottom > 40);
    revealed.fill(0);
    for (const fold of main.querySelectorAll("details")) fold.open = false;
    goTo(slideOf(reading ?? blocks.at(-1)));
  },
  leave() {
    body.classList.remove("presenting");
    for (const answer of main.querySelectorAll("details.answer")) answer.open = false;
    if (document.fullscreenElement) document.exitFullscreen();
    notes?.close();
    history.replaceState(null, "", location.href.split("#")[0]);
    if (current) slides[current].scrollIntoView();
    else scrollTo(0, 0);
    dispatchEvent(new Event("resize"));
  },
  next() {
    const waiting = revealed[current] < stepsOf(slides[current]).length;
    if (waiting) goTo(current, revealed[current] + 1);
    else show(current + 1);
  },
  previous() {
    if (revealed[current]) goTo(current, revealed[current] - 1);
    else show(current - 1);
  },
  first: () => goTo(0),
  last: () => goTo(Infinity),
  code() {
    const shown = body.classList.toggle("with-code");
    document.querySelector("[data-action=code]").textContent = shown ? "Hide code" : "Show code";
    show();
  },
  contents() {
    writeContents();
    jump.showModal();
  },
  notes() {
    if (!notes || notes.closed) notes = open("", "", "width=700,height=600");
    notes?.addEventListener("keydown", onKey);
    writeNotes();
  },
  fullscreen: () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
};

// A presenter's remote sends PageUp and PageDown, so these turn the page even from a slider.
const ALWAYS = { PageDown: "next", PageUp: "previous", Escape: "leave" };
const LETTERS = { KeyP: "leave", KeyC: "code", KeyF: "fullscreen", KeyG: "contents", KeyN: "notes" };
const MOVES = { ArrowRight: "next", ArrowLeft: "previous", Home: "first", End: "last", " ": "next" };

function actionFor({ key, code, target }) {
  const typing = target.matches("select, textarea, input:not([type=range])");
  // With a Korean or other non-Latin layout, a letter is known by its place on the keyboard.
  const letter = typing ? null : /^[a-z]$/i.test(key) ? `Key${key.toUpperCase()}` : code;
  if (!presenting()) return letter === "KeyP" ? "present" : null;
  const taken = target.matches(`select, textarea, input${key === " " ? ", button, summary" : ""}`);
  return ALWAYS[key] ?? LETTERS[letter] ?? (taken ? null : MOVES[key]);
}

function onKey(event) {
  const action = !(event.ctrlKey || event.metaKey || event.altKey || jump.open) && actionFor(event);
  if (!action) return;
  event.preventDefault();
  actions[action]();
}

function scale() {
  body.style.setProperty("--scale", Math.min(innerWidth / 1280, innerHeight / 720));
}

for (const button of document.querySelectorAll("[data-action]")) {
  button.addEventListener("click", (event) => {
    if (event.detail) button.blur(); // after a mouse click, the space bar should turn the page
    actions[button.dataset.action]?.();
  });
}
main.addEventListener("click", (event) => {
  if (!presenting() || !event.target.closest(".answer > summary")) return;
  event.preventDefault();
  if (event.target.closest(".answer").matches(".next-step")) actions.next();
});
for (const change of ["input", "submit", "toggle"]) {
  main.addEventListener(change, () => presenting() && requestAnimationFrame(() => fit(slides[current])), true);
}
addEventListener("beforeprint", () => {
  if (!presenting()) return;
  for (const slide of slides) {
    slide.classList.add("current");
    fit(slide);
    slide.classList.toggle("current", slide === slides[current]);
  }
});
addEventListener("keydown", onKey);
addEventListener("resize", scale);
addEventListener("hashchange", followAddress);
addEventListener("pagehide", () => notes?.close());
document.addEventListener("typeset", () => presenting() && show());
scale();
followAddress();
