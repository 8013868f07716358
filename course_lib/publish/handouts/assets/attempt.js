// Judging a typed answer by the data of course_lib.exercises.exporting.

// A decimal, a fraction, or a truth value as Python counts it. Anything else is NaN.
function asNumber(text) {
  if (text === "true" || text === "false") return Number(text === "true");
  const parts = text.replaceAll("−", "-").split("/");
  if (parts.length > 2 || parts.includes("")) return NaN;
  return Number(parts[0]) / Number(parts[1] ?? 1);
}

// Brackets and quotes are ignored, so an answer may be typed as in Python or as in a sentence.
function entriesOf(typed, key) {
  const text = typed.normalize("NFKC").toLowerCase().replace(/[()[\]{}"'“”‘’]/g, " ");
  const words = key.entries.filter((entry) => typeof entry === "string");
  const areLetters = words.length === key.entries.length && words.every((word) => word.length === 1);
  if (areLetters) return text.match(/[\p{L}\d]/gu) ?? [];
  const separator = words.some((word) => word.includes(" ")) ? "," : /[,\s]/;
  const entries = text.replace(/\s*\/\s*/g, "/").split(separator);
  return entries.map((entry) => entry.trim()).filter(Boolean);
}

function fits(text, entry) {
  if (typeof entry === "string") return text === entry;
  return entry.some(([low, high]) => low <= asNumber(text) && asNumber(text) <= high);
}

function judge(typed, key) {
  const given = key.is_set ? [...new Set(entriesOf(typed, key))].sort() : entriesOf(typed, key);
  const matches = ({ entries }) => {
    const expected = key.is_set ? entries.toSorted() : entries;
    return given.length === expected.length && given.every((text, i) => fits(text, expected[i]));
  };
  if (matches(key)) return key.correct;
  if (key.entries.every(Array.isArray) && given.map(asNumber).some(Number.isNaN)) return key.unreadable;
  // Where two mistakes fit, naming either might be false.
  const named = new Set(key.mistakes.filter(matches).map((mistake) => mistake.verdict));
  return named.size === 1 ? [...named][0] : key.wrong;
}

for (const form of document.querySelectorAll("form.attempt")) {
  const status = form.querySelector("[role=status]");
  form.addEventListener("input", () => status.replaceChildren());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    status.innerHTML = judge(form.querySelector("input").value, JSON.parse(form.dataset.key));
  });
}
