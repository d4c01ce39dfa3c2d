// The editor of a new job. The server checks every draft, so the page knows nothing of the format.

import { api, tell, worded } from "/console.js";

const PAUSE_MILLIS = 400;
// Every check sends the files along, so with larger ones it waits for a button.
const MOST_BYTES_WHILE_TYPING = 10_000_000;

const $ = (selector) => document.querySelector(selector);
const [job, lines, template] = [$("#job"), $("#lines"), $("#template")];
// For each file input, its files in base64 by name.
const uploads = new Map();
let [unedited, chosen, latestCheck, timer] = ["", "", 0, 0];

function element(tag, content, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[content].flat());
  return made;
}

function count(number, one, many) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

function submission() {
  const variables = [...$("#variables").querySelectorAll("input")].filter((input) => input.value);
  return {
    job: job.value,
    files: Object.fromEntries([...uploads.values()].flat()),
    variables: Object.fromEntries(variables.map((input) => [input.name, input.value])),
  };
}

function numberLines(marked) {
  lines.replaceChildren(...job.value.split("\n").map((_, at) => element("div", `${at + 1}`, at + 1 === marked ? "marked" : "")));
  lines.scrollTop = job.scrollTop;
}

function goToLine(line) {
  const before = job.value.split("\n", line);
  const end = before.join("\n").length;
  job.focus();
  job.setSelectionRange(end - before.at(-1).length, end);
  job.scrollTop = lines.children[line - 1].offsetTop - lines.children[0].offsetTop - job.clientHeight / 2;
}

// A field for each ${NAME}, so that no secret has to stand in the job or its template.
function askForVariables() {
  const uncommented = job.value.replace(/(^|\s)(\/\/|#).*/g, "");
  const names = new Set([...uncommented.matchAll(/\$\{(\w+)\}/g)].map((match) => match[1]));
  const field = (name) => {
    const input = Object.assign(document.createElement("input"), { type: "password", name, autocomplete: "off" });
    return $(`#variables input[name="${name}"]`)?.parentElement ?? element("label", [name, input]);
  };
  $("#variables").replaceChildren(...[...names].map(field));
}

function isBuiltIn() {
  return template.selectedOptions[0]?.parentElement.label === "Built in";
}

function showProblem(error) {
  // Every new job starts here, so it is a next step and no mistake.
  const isUntouched = isBuiltIn() && job.value === unedited && [...uploads.values()].flat().length === 0;
  if (isUntouched && error.file === "the job") {
    numberLines();
    return $("#check").replaceChildren(element("p", "Next, upload your queries or your judgements, and point url at your service.", "empty"));
  }
  // The line of an uploaded file is no line of the job.
  const line = error.file === "the job" ? error.line : undefined;
  const problem = element("p", worded(error), "problem");
  if (line) {
    problem.append("\n", Object.assign(element("button", `Go to line ${line}`), { onclick: () => goToLine(line) }));
  }
  numberLines(line);
  job.ariaInvalid = "true";
  $("#check").replaceChildren(problem);
}

function showSize({ queries, settings, requests, warnings, judge }) {
  const size = `${count(queries, "query", "queries")} under ${count(settings, "setting", "settings")}`;
  const verdict = element("p", [`Ready: ${size}, `, element("b", `at most ${count(requests, "request", "requests")}`)], "fine");
  if (judge) verdict.append(`, and at most ${count(judge.pairs, "pair", "pairs")} for the judge (about ${count(judge.tokens, "token", "tokens")})`);
  numberLines();
  job.ariaInvalid = "false";
  $("#check").replaceChildren(verdict, ...warnings.map((warning) => element("p", warning, "warning")));
}

function showProbe({ request, error, millis, hits }) {
  if (error) return $("#outcome").replaceChildren(element("pre", request), element("p", error, "problem"));
  const judged = hits.filter((hit) => hit.grade !== null).length;
  const row = (tag, cells) => element("tr", cells.map((cell) => element(tag, `${cell}`)));
  const rows = hits.map((hit, at) => row("td", [at + 1, hit.id, hit.title ?? "", hit.grade ?? "unjudged"]));
  const summary = `${count(hits.length, "hit", "hits")} in ${millis.toFixed(1)} ms, ${judged} of them judged`;
  const hasJudgements = /^\s*"?judgements"?\s*:/m.test(job.value);
  $("#outcome").replaceChildren(
    element("pre", request),
    element("p", summary, (hasJudgements ? judged : hits.length) ? "fine" : "warning"),
    element("div", element("table", [row("th", ["rank", "id", "title", "grade"]), ...rows]), "listing"),
  );
}

function showJudge({ prompt, grade, reason, error }) {
  const answer = error ? element("p", error, "problem") : element("p", `The judge's grade is ${Number(grade.toFixed(2))}. ${reason ?? ""}`, "fine");
  $("#outcome").append(element("pre", prompt), answer);
}

async function check(probe = false) {
  clearTimeout(timer);
  const own = ++latestCheck;
  try {
    const answer = await api("POST", "check", { ...submission(), probe });
    if (own === latestCheck) showSize(answer);
    if (probe) showProbe(answer.probe);
    if (answer.judge?.probe) showJudge(answer.judge.probe);
  } catch (error) {
    if (own === latestCheck) showProblem(error);
  }
}

function edited() {
  numberLines();
  clearTimeout(timer);
  latestCheck += 1;
  $("#outcome").replaceChildren();
  const bytes = Object.values(submission().files).reduce((sum, file) => sum + file.length, 0);
  if (bytes < MOST_BYTES_WHILE_TYPING) timer = setTimeout(check, PAUSE_MILLIS);
  else $("#check").replaceChildren(element("p", "The files are large, so the job is checked when you try or start it.", "empty"));
}

// Makes the job name the files that were uploaded for its fields.
function nameUploads() {
  for (const [input, [file]] of uploads) {
    if (!input.dataset.field || !file) continue;
    const [field, name] = [input.dataset.field, JSON.stringify(file[0])];
    const written = new RegExp(`^([ \\t]*)(?://\\s*)?("?${field}"?\\s*:\\s*)"[^"\\n]*"`, "m");
    job.value = job.value.replace(written, (_, indent, key) => indent + key + name);
  }
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve([file.name, reader.result.split(",").at(-1)]);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

async function listTemplates(select) {
  const all = await api("GET", "templates");
  const group = (label, builtIn) => {
    const options = all.filter((one) => one.builtIn === builtIn).map(({ name }) => new Option(name, name));
    return options.length ? [Object.assign(element("optgroup", options), { label })] : [];
  };
  template.replaceChildren(...group("Saved here", false), ...group("Built in", true));
  chosen = template.value = select ?? template.value;
}

async function loadTemplate() {
  const { job: text } = await api("GET", `templates/${encodeURIComponent(template.value)}`);
  // Judgements can stand in for the queries, so their file is named only once there is one.
  job.value = isBuiltIn() ? text.replace(/^( *)queries:/m, "$1// queries:") : text;
  nameUploads();
  [unedited, chosen] = [job.value, template.value];
  askForVariables();
  edited();
}

// Runs one action at a time for a button, and shows what it throws.
function whileBusy(button, action) {
  return async (event) => {
    event.preventDefault();
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    await action().catch(showProblem);
    button.ariaBusy = "false";
  };
}

job.addEventListener("input", () => {
  askForVariables();
  edited();
});
job.addEventListener("scroll", () => (lines.scrollTop = job.scrollTop));
$("#variables").addEventListener("input", edited);
template.addEventListener("change", () => {
  if (job.value === unedited || confirm("Replace your edits with this template?")) loadTemplate().catch(showProblem);
  else template.value = chosen;
});
for (const input of document.querySelectorAll("[type=file]")) {
  input.addEventListener("change", async () => {
    const wasUnedited = job.value === unedited;
    uploads.set(input, await Promise.all([...input.files].map(base64)));
    nameUploads();
    if (wasUnedited) unedited = job.value;
    edited();
  });
}
$("#probe").onclick = whileBusy($("#probe"), () => check(true));
$("#start").onclick = whileBusy($("#start"), async () => {
  clearTimeout(timer);
  latestCheck += 1;
  const { id } = await api("POST", "jobs", { ...submission(), resume: $("#resume").checked });
  unedited = job.value;
  location.assign(`/runs/${encodeURIComponent(id)}`);
});
$("#save").onsubmit = whileBusy($("#save button"), async () => {
  const name = $("#name").value.trim();
  const isTaken = [...template.options].some((option) => option.value === name);
  if (isTaken && name !== chosen && !confirm(`Replace the template ${name}?`)) return;
  await api("PUT", `templates/${encodeURIComponent(name)}`, { job: job.value });
  await listTemplates(name);
  unedited = job.value;
  $("#outcome").replaceChildren(element("p", `Saved as ${name}. Files and secrets are no part of a template.`, "fine"));
});
addEventListener("beforeunload", (event) => job.value !== unedited && event.preventDefault());

listTemplates().then(loadTemplate).catch((error) => tell(worded(error)));
