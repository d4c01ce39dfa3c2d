// Keeps a page's live part fresh, and shows times in the reader's zone.

import { messageOf } from "./api.js";
import { find, part, say } from "./dom.js";

const REFRESH_MILLIS = 1000;

/** @param {ParentNode} root */
export function localise(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

/**
 * Changes only what differs, so that the keyboard's focus and a selection stay where they are.
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const areElements = old instanceof Element && fresh instanceof Element && fresh.hasChildNodes();
  // A key keeps one job's Cancel button from becoming another's under the reader's finger.
  if (!areElements || old.nodeName !== fresh.nodeName || old.getAttribute("data-key") !== fresh.getAttribute("data-key")) {
    old.replaceWith(fresh);
    return;
  }
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const [olds, news] = [[...old.childNodes], [...fresh.childNodes]];
  for (const [at, child] of news.entries()) {
    if (olds[at]) update(olds[at], child);
    else old.append(child);
  }
  for (const child of olds.slice(news.length)) child.remove();
}

async function refresh() {
  const response = await fetch(location.href).catch(() => {
    throw new Error("the Rufous server cannot be reached");
  });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [old, fresh] = [find("[data-live]", HTMLElement), page.querySelector("[data-live]")];
  if (response.status >= 500) {
    throw new Error(page.querySelector(".problem:not([hidden])")?.textContent ?? `the answer was ${response.status}`);
  }
  // The job has ended, the run has been read, or the session is over.
  if (!fresh || fresh.getAttribute("data-live") !== old.dataset.live) return location.reload();
  localise(fresh);
  update(old, fresh);
}

export function keepFresh(hasFailed = false) {
  setTimeout(async () => {
    try {
      if (!document.hidden) await refresh();
      if (hasFailed) say(part("notice"), "");
      keepFresh();
    } catch (error) {
      say(part("notice"), `This page is out of date, and keeps trying: ${messageOf(error)}`);
      keepFresh(true);
    }
  }, REFRESH_MILLIS);
}
