// An explorer stores a frame for each combination of its controls, the last varying fastest.

const PLAY_INTERVAL_MS = 700;

function explore(figure) {
  const frames = JSON.parse(figure.querySelector(":scope > script").textContent);
  const view = figure.querySelector(".frame");
  const controls = [...figure.querySelectorAll(".controls > .control")].map((box) => ({
    label: box.dataset.label,
    texts: JSON.parse(box.dataset.texts),
    input: box.querySelector("input, select"),
    readout: box.querySelector(".value"),
    play: box.querySelector(".play"),
  }));

  function update() {
    let place = 0;
    const chosen = [];
    for (const { label, texts, input, readout } of controls) {
      const text = texts[input.value];
      place = place * texts.length + Number(input.value);
      chosen.push(`${label}: ${text}`);
      if (readout) {
        readout.textContent = text;
        input.setAttribute("aria-valuetext", text);
      }
    }
    figure.querySelector(":scope > figcaption").textContent = chosen.join("; ");
    const { html, webp, width, height, least_width } = frames[place];
    if (webp) {
      // An image that is kept shows its old picture until the new one is ready, and so never blinks.
      const image = view.querySelector(":scope > img") ?? new Image();
      const src = `data:image/webp;base64,${webp}`;
      Object.assign(image, { src, width, height, alt: figure.getAttribute("aria-label") });
      image.style.setProperty("--least-width", `${least_width}px`);
      if (!image.isConnected) view.replaceChildren(image);
    } else {
      window.MathJax?.typesetClear?.([view]);
      view.innerHTML = `<div class="output">${html}</div>`;
      const formulas = [...view.querySelectorAll(".math")];
      if (formulas.length) MathJax.typeset?.(formulas);
    }
  }

  figure.addEventListener("input", update);
  for (const { input, play } of controls) if (play) playable(input, play);
}

function playable(slider, button) {
  let timer = null;

  function stop() {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  }

  function step() {
    if (!slider.offsetParent) return stop(); // its slide has been left
    slider.value = slider.value === slider.max ? 0 : Number(slider.value) + 1;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    if (slider.value === slider.max) stop();
  }

  button.addEventListener("click", () => {
    if (timer) return stop();
    timer = setInterval(step, PLAY_INTERVAL_MS);
    button.textContent = "Pause";
    step();
  });
  slider.addEventListener("input", (event) => event.isTrusted && stop());
}

document.querySelectorAll("figure.explorer").forEach(explore);
