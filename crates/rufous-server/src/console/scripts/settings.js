// Writes the chosen settings into the page's links, so that sorting and paging keep them.

import { find } from "./dom.js";

const form = find("#settings", HTMLFormElement);

form.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  /** @param {string} address */
  const withChoice = (address) => {
    const url = new URL(address);
    url.searchParams.set(target.name, target.value);
    return url.href;
  };
  history.replaceState(null, "", withChoice(location.href));
  for (const link of document.querySelectorAll("a")) {
    if (link.closest("#settings, .tabs")) link.href = withChoice(link.href);
  }
});
