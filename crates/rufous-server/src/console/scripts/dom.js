// Small helpers for the page's elements.

/**
 * Finds an element that the page is known to have.
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function find(selector, kind) {
  const found = document.querySelector(selector);
  if (found instanceof kind) return found;
  throw new Error(`the page lacks ${selector}`);
}

/** @param {string} id */
export function part(id) {
  return find(`#${id}`, HTMLElement);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * Returns the element in which an event has happened, if there is one that fits the selector.
 * @param {Event} event
 * @param {string} selector
 */
export function within({ target }, selector) {
  const found = target instanceof Element ? target.closest(selector) : null;
  return found instanceof HTMLElement ? found : null;
}

/**
 * Fills an element with a message, in which a pair of backticks marks a name. An empty one hides it.
 * @param {HTMLElement} place
 * @param {string} message
 */
export function say(place, message) {
  const pieces = message.split("`");
  const hasPairs = pieces.length % 2 === 1;
  const marked = pieces.map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
  place.replaceChildren(...(hasPairs ? marked : [message]));
  place.hidden = !message;
}

/**
 * Gives each block of code below `root` a button that copies it.
 * @param {ParentNode} root
 */
export function addCopyButtons(root) {
  for (const block of root.querySelectorAll("pre:not([data-live] pre)")) {
    const button = element("button", { type: "button", className: "copy" }, "Copy");
    button.addEventListener("click", async () => {
      getSelection()?.selectAllChildren(block);
      // Browsers offer the clipboard only over HTTPS and on this machine.
      const copying = navigator.clipboard?.writeText(block.textContent ?? "");
      const isCopied = await copying?.then(() => true).catch(() => false);
      button.textContent = isCopied ? "Copied" : "Selected: copy it with your keyboard";
    });
    block.before(button);
  }
}

/** @type {WeakMap<HTMLElement, string>} */
const shownMarkup = new WeakMap();

/**
 * Puts markup from the server in place, unless it is there. The keyboard's focus stays where it was.
 * @param {HTMLElement} place
 * @param {string} markup
 */
export function show(place, markup) {
  if (shownMarkup.get(place) === markup) return;
  shownMarkup.set(place, markup);
  const controls = () => [...place.querySelectorAll("a, button, input, summary")];
  const focused = document.activeElement ? controls().indexOf(document.activeElement) : -1;
  place.innerHTML = markup;
  addCopyButtons(place);
  const successor = controls()[focused] ?? place;
  if (focused >= 0 && successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}
