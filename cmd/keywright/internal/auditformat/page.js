// The page is complete without this script. It hides the entries that the
// filters exclude, and those past the first few of each list.
"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const spell = n => n.toLocaleString("en");
const form = document.querySelector("#filters");
const fold = document.querySelector("#fold");

// A list is a task's findings, the things not checked, or the keys.
const lists = all(".list").map(element => ({
  element,
  entries: all(".entry", element).map(entry => ({ entry, text: null })),
  more: element.querySelector("button.more"),
  matches: [],
  whole: false,
}));

function readFilters() {
  const values = new FormData(form);
  const filters = {
    words: values.get("words").toLowerCase().split(/\s+/).filter(Boolean),
    severities: values.getAll("severity"),
    rule: values.get("rule"),
    fresh: values.has("fresh"),
  };
  filters.any = Boolean(filters.words.length || filters.severities.length || filters.rule || filters.fresh);
  return filters;
}

// Words apply to every entry, and the other filters only to findings.
function passes(item, { words, severities, rule, fresh }) {
  const data = item.entry.dataset;
  if (data.rule && (severities.length && !severities.includes(data.severity) || rule && rule !== data.rule || fresh && !("new" in data))) {
    return false;
  }
  return words.every(word => {
    item.text ??= [data.rule, ...all(":scope > :not(.body), .body > :not(figure)", item.entry).map(part => part.textContent)].join(" ").toLowerCase();
    return item.text.includes(word);
  });
}

function show(list) {
  const first = Number(list.element.dataset.first);
  const shown = new Set(list.whole || list.matches.length <= first + 2 ? list.matches : list.matches.slice(0, first));
  for (const item of list.entries) item.entry.hidden = !shown.has(item);
  list.more.hidden = shown.size === list.matches.length;
  list.more.textContent = `Show all ${spell(list.matches.length)}`;
}

function filter() {
  const filters = readFilters();
  const tally = (matches, entries) => matches === entries ? spell(entries) : `${spell(matches)} of ${spell(entries)}`;
  const tasks = lists.filter(list => list.element.matches(".task"));
  for (const list of lists) {
    list.matches = list.entries.filter(item => passes(item, filters));
    list.whole = false;
    show(list);
  }
  for (const section of all("section")) {
    const sum = part => lists.filter(list => section.contains(list.element)).reduce((n, list) => n + list[part].length, 0);
    section.querySelector("output").value = sum("matches") ? tally(sum("matches"), sum("entries")) : "nothing matches";
  }

  // A short report, or what a filter has left, unfolds. A long one shows its errors, and unfolds the worst.
  const found = tasks.flatMap(list => list.matches);
  for (const [i, list] of tasks.entries()) {
    list.element.hidden = list.matches.length === 0;
    list.element.open = filters.any || found.length <= 12 || i === 0 || list.element.dataset.severity === "error";
    list.element.querySelector(".count").textContent = tally(list.matches.length, list.entries.length);
    for (const item of list.entries) item.entry.open = found.length <= 3 || item === found[0] && !filters.any;
  }
  form.querySelector("[type=reset]").hidden = !filters.any;
  labelFold();
}

const folded = () => all(".task:not([hidden], [open]), .task:not([hidden]) .finding:not([hidden], [open])").length > 0;

function labelFold() {
  if (fold) fold.textContent = folded() ? "Unfold all" : "Fold all";
}

async function copy(button) {
  const remedy = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(remedy.textContent);
    button.dataset.said = "Copied";
  } catch { // a page that is served over plain HTTP has no clipboard
    getSelection().selectAllChildren(remedy);
    button.dataset.said = "Selected";
  }
  setTimeout(() => delete button.dataset.said, 1500);
}

form.addEventListener("input", filter);
form.addEventListener("submit", event => event.preventDefault());
form.addEventListener("reset", () => setTimeout(filter)); // the fields are cleared after this event
fold?.addEventListener("click", () => {
  const open = folded();
  for (const details of all(".task, .finding")) details.open = open;
  labelFold();
});
document.addEventListener("click", event => event.target.closest("summary") && setTimeout(labelFold));
document.addEventListener("keydown", event => {
  if (event.key === "/" && !event.target.matches("[type=search]")) {
    event.preventDefault();
    form.elements.words.focus();
  }
});
for (const list of lists) {
  list.more.addEventListener("click", () => {
    list.whole = true;
    show(list);
  });
}
for (const button of all(".copy")) button.addEventListener("click", () => copy(button));
for (const control of all("#filters, #fold, .copy")) control.hidden = false;
filter();
