// The playground. One search is under way at a time, and the next one has the controls' latest values.

import { call, messageOf } from "./api.js";
import { find, part, say, show, within } from "./dom.js";

const TYPING_PAUSE_MILLIS = 350;
const NAME_KEY = "rufous-rater";

const form = find("#trial", HTMLFormElement);
const [query, rater] = [find("#query", HTMLInputElement), find("#rater", HTMLInputElement)];
const { address, basis } = form.dataset;
let [round, timer, isSearching, isOutdated] = ["", 0, false, false];
/** @type {object | undefined} The shown query, as the judgement set knows it. */
let shownQuery;

function trial() {
  /** @type {Record<string, Record<string, string | number>>} */
  const { params, columns, variables } = { params: {}, columns: {}, variables: {} };
  for (const control of form.querySelectorAll("input, select")) {
    if (!(control instanceof HTMLInputElement || control instanceof HTMLSelectElement)) continue;
    const { axis, column } = control.dataset;
    if (axis) params[axis] = control.type === "range" ? Number(control.value) : control.value;
    if (column) columns[column] = control.value;
    if (control.type === "password") variables[control.name] = control.value;
  }
  return { basis, round, query: query.value, params, columns, variables };
}

/** @param {string} markup */
function showRankings(markup) {
  const rankings = part("rankings");
  const wereOpen = [...rankings.querySelectorAll("details")].map((details) => details.open);
  const sent = document.createElement("template");
  sent.innerHTML = markup;
  for (const [at, details] of [...sent.content.querySelectorAll("details")].entries()) details.open = wereOpen[at];
  for (const about of sent.content.querySelectorAll(".hit .about")) about.append(find("#grades", HTMLTemplateElement).content.cloneNode(true));
  show(rankings, sent.innerHTML);
}

async function search() {
  isOutdated = true;
  if (isSearching) return;
  isSearching = true;
  part("rankings").ariaBusy = "true";
  while (isOutdated && query.value.trim()) {
    isOutdated = false;
    try {
      const answer = await call("POST", `${address}/search`, trial());
      shownQuery = answer.query;
      showRankings(answer.html);
      say(part("trouble"), "");
    } catch (error) {
      // The old lists would pass for the answer.
      showRankings("");
      say(part("trouble"), messageOf(error));
    }
  }
  isSearching = false;
  part("rankings").ariaBusy = "false";
}

function searchAnew() {
  clearTimeout(timer);
  round = `${Date.now()} ${Math.random()}`;
  search();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  searchAnew();
});

form.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
  if (target.type === "range") target.nextElementSibling?.replaceChildren(target.value);
  if (target.dataset.axis) search();
  if (target === query || target.dataset.column) {
    clearTimeout(timer);
    timer = setTimeout(searchAnew, TYPING_PAUSE_MILLIS);
  }
});

part("rankings").addEventListener("click", async (event) => {
  const [grade, id] = [within(event, "[data-grade]")?.dataset.grade, within(event, ".hit")?.dataset.id];
  if (grade === undefined) return;
  try {
    await call("POST", `${address}/grade`, { basis, rater: rater.value, query: shownQuery, id, grade: grade ? Number(grade) : null });
    localStorage.setItem(NAME_KEY, rater.value.trim());
    await search();
  } catch (error) {
    say(part("trouble"), `The grade was not saved: ${messageOf(error)}`);
    if (!rater.value.trim()) rater.focus();
    part("trouble").scrollIntoView({ block: "nearest" });
  }
});

rater.value = localStorage.getItem(NAME_KEY) ?? "";
if (form.checkValidity()) searchAnew();
