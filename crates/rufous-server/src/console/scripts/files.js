// Reads the files that a user chooses, and lists a draft's.

import { element, part } from "./dom.js";

/**
 * @param {Blob} file
 * @returns {Promise<string>}
 */
export function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",").at(-1) ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/**
 * Reads an input's files, and empties it, so that a corrected file can be chosen again.
 * @param {HTMLInputElement} input
 * @returns {Promise<[string, string][]>}
 */
export async function takeFiles(input) {
  const files = [...(input.files ?? [])];
  input.value = "";
  /** @type {Record<string, string>} */
  const taken = {};
  for (const file of files) taken[freeName(file.name, taken)] = await base64(file);
  return Object.entries(taken);
}

/**
 * Numbers a name that another file has.
 * @param {string} name
 * @param {Record<string, string>} files
 */
export function freeName(name, files) {
  let free = name;
  for (let count = 2; Object.hasOwn(files, free); count += 1) free = `${count}-${name}`;
  return free;
}

/**
 * @param {Record<string, string>} files
 * @param {Record<string, string>} named The file that each field of the job names.
 */
export function listFiles(files, named) {
  const items = Object.entries(files).map(([name, content]) => {
    const roles = Object.keys(named).filter((field) => named[field] === name);
    const facts = [`${Math.ceil((content.length * 0.75) / 1000).toLocaleString("en")} kB`, ...roles].join(", ");
    const remove = element("button", { ariaLabel: `Remove ${name}` }, "Remove");
    remove.dataset.remove = name;
    return element("li", {}, element("code", {}, name), ` (${facts}) `, remove);
  });
  const list = part("files");
  if (list.textContent !== items.map((item) => item.textContent).join("")) list.replaceChildren(...items);
}
