// What every page does: cancel jobs and pipelines, ask before a deletion, and stay up to date.

import { call, messageOf } from "./api.js";
import { addCopyButtons, part, say, within } from "./dom.js";
import { keepFresh, localise } from "./live.js";

document.addEventListener("click", async (event) => {
  if (within(event, "[data-back]")) history.back();
  const { cancel: id, of = "jobs" } = within(event, "[data-cancel]")?.dataset ?? {};
  const outlook = of === "jobs" ? "What it has done is kept, and it can be resumed." : "Its running jobs are cancelled too.";
  if (!id || !confirm(`Cancel ${id}? ${outlook}`)) return;
  await call("POST", `/api/v1/${of}/${encodeURIComponent(id)}/cancel`).catch((error) => say(part("notice"), messageOf(error)));
});

document.addEventListener("submit", (event) => {
  const question = within(event, "[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

localise(document);
addCopyButtons(document);
if (document.querySelector("[data-live]")) keepFresh();
