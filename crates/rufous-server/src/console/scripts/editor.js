// The job file's text, with its lines numbered.

import { element, find, part } from "./dom.js";

export const editor = find("#job", HTMLTextAreaElement);
const numbers = part("lines");

/** @param {number | null} [marked] The line that is at fault. */
export function numberLines(marked) {
  const lines = editor.value.split("\n");
  numbers.replaceChildren(...lines.map((_, at) => element("div", { className: at + 1 === marked ? "marked" : "" }, `${at + 1}`)));
  numbers.scrollTop = editor.scrollTop;
  editor.ariaInvalid = marked ? "true" : "false";
}

/** @param {number} line */
export function goToLine(line) {
  const before = editor.value.split("\n", line);
  const end = before.join("\n").length;
  editor.focus();
  editor.setSelectionRange(end - before[before.length - 1].length, end);
  editor.scrollTop = (line - 1) * numbers.children[0].getBoundingClientRect().height - editor.clientHeight / 2;
}

editor.addEventListener("scroll", () => {
  numbers.scrollTop = editor.scrollTop;
});
