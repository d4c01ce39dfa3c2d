// The page that sets a job up: what its controls do with the draft.

import { call, messageOf } from "./api.js";
import { find, part, say, show, within } from "./dom.js";
import { storedDraft } from "./draft.js";
import { editor, goToLine } from "./editor.js";
import { base64, freeName, takeFiles } from "./files.js";
import { begin, changed, draft, edited, inTurn, named, saved, submission, takeStep } from "./steps.js";

const source = Object.fromEntries(new URLSearchParams(location.search));
const template = find("#template", HTMLSelectElement);
const request = find("#request", HTMLTextAreaElement);
const pastedQueries = find("#pasted-queries", HTMLTextAreaElement);
/** The request and the template that were last put into the job. */
let [pasted, chosenTemplate] = ["", ""];
let isSaving = false;

/** @param {string} id */
function typed(id) {
  return find(`#${id}`, HTMLInputElement).value.trim();
}

/** @param {Record<string, string>} from */
async function beginWith(from) {
  begin(await call("POST", "/new/draft", from));
  [pasted, chosenTemplate] = ["", from.template ?? ""];
  showTemplate();
}

function showTemplate() {
  template.value = chosenTemplate;
  part("delete-template").hidden = template.selectedOptions[0]?.parentElement?.id !== "saved-templates";
}

/**
 * Makes a file the one that a field of the job names, in place of the earlier one.
 * @param {string} field
 * @param {string} name
 * @param {string} content
 */
async function useFile(field, name, content) {
  const { files } = draft.submission;
  const isShared = Object.values(named).filter((file) => file === named[field]).length > 1;
  if (!isShared) delete files[named[field]];
  const file = freeName(name, files);
  files[file] = content;
  await takeStep({ kind: "file", field, file });
}

/** @param {HTMLInputElement} input */
async function upload(input) {
  const [{ field, path }, files] = [input.dataset, await takeFiles(input)];
  if (files.length === 0) return;
  changed();
  if (field) return useFile(field, ...files[0]);
  if (input.id === "logs") return takeStep({ kind: "log", logs: Object.fromEntries(files), sample: Math.round(Math.abs(Number(typed("sample")))) });
  for (const [name, content] of files) draft.submission.files[path ?? name] = content;
  await takeStep({ kind: "check" });
}

/** @param {string} name */
async function removeFile(name) {
  delete draft.submission.files[name];
  changed();
  const field = Object.keys(named).find((field) => named[field] === name);
  await takeStep(field ? { kind: "file", field } : { kind: "check" });
}

/**
 * Saves the draft, and asks first if that would replace somebody else's. Returns nothing on a no.
 * @param {string} path
 * @param {object} how
 * @returns {Promise<{address: string} | undefined>}
 */
async function save(path, how) {
  const own = { ...submission(), note: typed("note") || undefined, resumeRun: source.resume };
  const answer = await call("POST", path, { submission: own, replaces: draft.replaces, ...how });
  if (answer.question && !confirm(answer.question)) return undefined;
  if (answer.version) draft.replaces.push(answer.version);
  return answer.question ? save(path, how) : answer;
}

/** @param {boolean} shouldStart */
function saveJob(shouldStart) {
  // It stays set until the next page is there, so a second click starts nothing.
  if (isSaving) return;
  isSaving = true;
  inTurn(async () => {
    const answer = await save("/new/save", { shouldStart }).catch(async (error) => {
      isSaving = false;
      throw error;
    });
    isSaving = Boolean(answer);
    if (answer) await saved().finally(() => location.assign(answer.address));
  });
}

async function saveTemplate() {
  const name = typed("template-name");
  if (!(await save("/new/template", { template: name }))) return;
  if (![...template.options].some((option) => option.value === name)) part("saved-templates").append(new Option(name, name));
  chosenTemplate = name;
  showTemplate();
  show(part("check"), '<p class="fine">The template is saved, with its files and without any secret.</p>');
}

async function deleteTemplate() {
  if (!confirm(`Delete the template ${chosenTemplate}?`)) return;
  await call("DELETE", `/api/v1/templates/${encodeURIComponent(chosenTemplate)}`);
  template.selectedOptions[0].remove();
  chosenTemplate = "";
  showTemplate();
}

async function showHits() {
  // Pasting replaces the job's request and its grid, so the same request is only searched again.
  const isNew = request.value.trim() !== "" && request.value !== pasted;
  const before = editor.value;
  await takeStep(isNew ? { kind: "paste", request: request.value } : { kind: "search" });
  if (editor.value === before) return;
  // Its secrets are in their fields now, and need not stay in sight.
  if (part("variables").hasChildNodes()) request.value = "";
  pasted = request.value;
}

/** @param {Record<string, string>} from */
function replaceDraft(from) {
  if (!draft.isUnsaved || confirm("Replace your draft?")) inTurn(() => beginWith(from));
  else showTemplate();
}

document.addEventListener("click", (event) => {
  const button = within(event, "button");
  if (!button) return;
  const { step, line, remove } = button.dataset;
  // The second click of a double one would land on whatever has taken the button's place.
  if (step && event.detail < 2) inTurn(() => takeStep(JSON.parse(step)));
  if (line) goToLine(Number(line));
  if (remove) inTurn(() => removeFile(remove));
  if (button.id === "probe") inTurn(() => takeStep({ kind: "probe" }));
  if (button.id === "start" || button.id === "save") saveJob(button.id === "start");
  if (button.id === "start-over") replaceDraft(source);
  if (button.id === "delete-template") inTurn(deleteTemplate);
});

document.addEventListener("change", ({ target }) => {
  if (target === template) replaceDraft(template.value ? { template: template.value } : {});
  if (target === pastedQueries && pastedQueries.value.trim()) {
    inTurn(async () => useFile("queries", "queries.txt", await base64(new Blob([pastedQueries.value]))).then(changed));
  }
  if (!(target instanceof HTMLInputElement)) return;
  const [step, value] = [target.dataset.step, target.value];
  if (target.type === "file") inTurn(() => upload(target));
  else if (step) inTurn(() => takeStep({ ...JSON.parse(step), value }));
});

document.addEventListener("submit", (event) => {
  const action = { paste: showHits, "save-template": saveTemplate }[within(event, "form")?.id ?? ""];
  if (!action) return;
  event.preventDefault();
  inTurn(action);
});

editor.addEventListener("input", () => {
  show(part("hits"), "");
  changed();
  edited();
});
part("variables").addEventListener("input", edited);
// A page that the browser has kept for Back would still be saving.
addEventListener("pageshow", () => {
  isSaving = false;
});

try {
  const stored = await storedDraft().catch(() => undefined);
  const [navigation] = performance.getEntriesByType("navigation");
  const isReturn = navigation instanceof PerformanceNavigationTiming && navigation.type !== "navigate";
  if (stored && (stored.isUnsaved || isReturn)) begin(stored);
  else await beginWith(source);
} catch (error) {
  say(part("notice"), messageOf(error));
}
part("setup").inert = false;
