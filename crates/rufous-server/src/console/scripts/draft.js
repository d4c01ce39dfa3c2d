// Keeps drafts in the browser, so that they outlast a reload. Variables' values are no part of one.

/**
 * @typedef {object} Draft
 * @property {{job: string, files: Record<string, string>}} submission The job's text, and its files in base64.
 * @property {string[]} replaces The stored versions that it may replace without a question.
 * @property {string} [words] What its sample searches for.
 * @property {boolean} [isUnsaved] Whether it has changes that the server lacks.
 */

/**
 * @template Result
 * @param {IDBRequest<Result>} request
 * @returns {Promise<Result>}
 */
function awaited(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

const opening = indexedDB.open("rufous");
opening.onupgradeneeded = () => opening.result.createObjectStore("drafts");
const database = awaited(opening);
// Each job that is edited has a draft of its own.
const key = location.search;

/** @returns {Promise<Draft | undefined>} */
export async function storedDraft() {
  return awaited((await database).transaction("drafts").objectStore("drafts").get(key));
}

/** @param {Draft} draft */
export async function storeDraft(draft) {
  const transaction = (await database).transaction("drafts", "readwrite");
  transaction.objectStore("drafts").put(draft, key);
  transaction.commit();
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}
