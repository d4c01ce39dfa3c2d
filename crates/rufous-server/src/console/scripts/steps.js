// Holds the draft, sends it with each step, and shows what the server answers.

import { call, messageOf } from "./api.js";
import { element, find, part, say, show } from "./dom.js";
import { storeDraft } from "./draft.js";
import { editor, numberLines } from "./editor.js";
import { listFiles } from "./files.js";

const PAUSE_MILLIS = 400;
// Every step sends the files along, so those above this size wait for a trial or the start.
const MOST_BYTES_WITH_A_STEP = 10_000_000;

const words = find("#words", HTMLInputElement);
const name = find("#name", HTMLInputElement);

/** @type {import("./draft.js").Draft} */
export let draft = { submission: { job: "", files: {} }, replaces: [] };
/** @type {Record<string, string>} The file that each field of the job names. */
export let named = {};
/** @type {Map<string, HTMLInputElement>} A field keeps its value while its variable is out of the text. */
const variableFields = new Map();
let [turns, waiting, timer] = [Promise.resolve(), 0, 0];
let underWay = new AbortController();

/**
 * Runs an action once the earlier ones have ended, and shows what it throws.
 * @param {() => Promise<unknown>} action
 */
export function inTurn(action) {
  waiting += 1;
  part("setup").ariaBusy = "true";
  turns = turns.then(async () => {
    try {
      await action();
    } catch (error) {
      const problem = element("p", { className: "problem" });
      say(problem, messageOf(error));
      show(part("check"), problem.outerHTML);
      part("check").scrollIntoView({ block: "nearest" });
    }
    waiting -= 1;
    part("setup").ariaBusy = String(waiting > 0);
  });
}

export function submission() {
  const filled = [...variableFields].filter(([, input]) => input.isConnected && input.value);
  const variables = Object.fromEntries(filled.map(([variable, input]) => [variable, input.value]));
  return { ...draft.submission, job: editor.value, variables };
}

async function store() {
  draft.submission.job = editor.value;
  draft.words = words.value;
  await storeDraft(draft).catch((error) => say(part("notice"), `This browser does not keep the draft: ${messageOf(error)}`));
}

export function changed() {
  draft.isUnsaved = true;
  store();
}

export function saved() {
  draft.isUnsaved = false;
  return store();
}

/** @param {import("./draft.js").Draft} given */
export function begin(given) {
  draft = given;
  [editor.value, words.value] = [draft.submission.job, draft.words ?? ""];
  for (const id of ["hits", "tuning-outcome", "files-outcome"]) show(part(id), "");
  store();
  inTurn(() => takeStep({ kind: "check" }));
}

/** Drops the answer that is under way, since it is about the draft as it was, and checks after a pause. */
export function edited() {
  underWay.abort();
  clearTimeout(timer);
  numberLines();
  show(part("check"), '<p class="empty">Checking …</p>');
  timer = setTimeout(() => inTurn(() => takeStep({ kind: "check" })), PAUSE_MILLIS);
}

/**
 * @param {string[]} variables
 * @param {Record<string, string>} values
 */
function askFor(variables, values) {
  const labels = variables.map((variable) => {
    const input = variableFields.get(variable) ?? element("input", { type: "password", autocomplete: "off" });
    variableFields.set(variable, input);
    input.value = values[variable] ?? input.value;
    return input.parentElement ?? element("label", {}, variable, input);
  });
  const shown = [...part("variables").children];
  if (labels.length !== shown.length || labels.some((label, at) => label !== shown[at])) part("variables").replaceChildren(...labels);
}

/**
 * @param {{kind: string, [detail: string]: unknown}} step
 * @returns {Promise<void>}
 */
export async function takeStep(step) {
  clearTimeout(timer);
  const sent = submission();
  const all = Object.entries(sent.files);
  const small = all.filter(([, content]) => step.kind === "probe" || content.length < MOST_BYTES_WITH_A_STEP);
  const body = { submission: { ...sent, files: Object.fromEntries(small) }, step, words: words.value, isPartial: small.length < all.length };
  if (step.kind === "probe") show(part("check"), '<p class="empty">Waiting for the service …</p>');
  underWay = new AbortController();
  const { signal } = underWay;
  const answer = await call("POST", "/new/step", body, signal).catch((error) => (signal.aborted ? null : Promise.reject(error)));
  // Typing overtakes a step, but an edit that was asked for must still enter the job.
  if (signal.aborted && !["check", "probe"].includes(step.kind)) return takeStep(step);
  if (!answer || signal.aborted) return;
  named = answer.named;
  Object.assign(draft.submission.files, answer.files);
  if (words.value === body.words) words.value = answer.words;
  if (document.activeElement !== name) name.value = answer.name;
  if (answer.job !== sent.job || Object.keys(answer.files).length > 0) {
    editor.value = answer.job;
    changed();
  }
  numberLines(answer.line);
  listFiles(draft.submission.files, named);
  if (answer.variables) askFor(answer.variables, answer.secrets);
  for (const [id, markup] of Object.entries(answer.parts)) show(part(id), markup);
  if (step.kind === "probe") part("check").firstElementChild?.scrollIntoView({ block: "center" });
}
