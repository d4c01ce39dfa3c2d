// The Judge page. It shows the next card at once, and sends each key's turn in order until the server has it.

import { call, messageOf, Refusal } from "./api.js";
import { element, find, part, say, within } from "./dom.js";

/**
 * @typedef {object} Card
 * @property {{query: {columns?: Record<string, string>}, id: string}} pair
 * @property {string} query
 * @property {string | null} title
 * @property {string | null} text
 * @property {string | null} image
 * @property {string | null} link
 * @property {[string, string][]} fields
 *
 * @typedef {{card: Card, grade?: number, replaced?: number | null}} Done Without a grade, the card was skipped.
 * @typedef {{done?: Done, isUndo?: boolean, wasTried?: boolean}} Turn
 */

const RETRY_MILLIS = 1000;
const IDLE_MILLIS = 5000;
const NAME_KEY = "rufous-rater";

const root = part("judge");
/** @param {Card} card */
const nameOf = ({ pair }) => JSON.stringify(pair);

let rater = root.dataset.rater;
/** @type {Card[]} The cards still to show, the current one first. */
let hand = JSON.parse(root.dataset.first ?? "[]");
/** @type {Done[]} What was done with each card, for undoing it. */
const history = [];
/** @type {Turn[]} The turns that the server has not acknowledged, the oldest first. */
const unsent = [];
let isSending = false;
/** @type {Card | undefined} */
let shown;

/**
 * @param {string} id
 * @param {string | null} text
 */
function fill(id, text) {
  part(id).textContent = text ?? "";
  part(id).hidden = !text;
}

/** @param {Card} card */
function showCard(card) {
  const columns = Object.entries(card.pair.query.columns ?? {});
  fill("query", card.query);
  fill("columns", columns.map(([name, value]) => `${name}: ${value}`).join(", "));
  fill("title", card.title);
  fill("text", card.text);
  const fields = [...card.fields, ["id", card.pair.id]];
  part("fields").replaceChildren(...fields.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
  // Without this, the last card's picture would stay until the new one has loaded.
  part("picture").removeAttribute("src");
  part("picture").hidden = !card.image;
  if (card.image) part("picture").setAttribute("src", card.image);
  part("link").hidden = !card.link;
  if (card.link) part("link").setAttribute("href", card.link);
  part("card").scrollTop = 0;
}

function show() {
  const card = hand.at(0);
  if (card && card !== shown) showCard(card);
  shown = card;
  part("card").hidden = !card;
  part("keys").hidden = false;
  part("no-card").hidden = Boolean(card) || unsent.length > 0;
  for (const button of root.querySelectorAll("[data-grade], #skip")) button.toggleAttribute("disabled", !card);
  part("undo").toggleAttribute("disabled", history.length === 0);
  const waiting = unsent.filter((turn) => turn.done).length;
  const judged = history.filter((done) => done.grade !== undefined).length;
  part("saved").textContent = waiting > 0 ? `Saving ${waiting} …` : `${judged} judged and saved`;
}

/** @param {Turn[]} turns */
function cardsOf(turns) {
  return turns.flatMap(({ done }) => (done ? [done.card] : []));
}

/** @param {Turn} turn */
function bodyOf({ done, isUndo }) {
  // The cards of later turns are still this page's, and must not be dealt again.
  const pending = cardsOf(unsent.slice(1));
  const body = { rater, held: hand.map((card) => card.pair), pending: pending.map((card) => card.pair) };
  if (!done) return body;
  const { pair } = done.card;
  if (done.grade === undefined) return { ...body, skip: pair };
  return { ...body, label: { pair, grade: isUndo ? done.replaced : done.grade } };
}

/**
 * @param {Done} done
 * @param {{grade: number, reason: string | null} | null} model
 */
function showModel({ card, grade }, model) {
  const said = model && `The model gave it ${Number(model.grade.toFixed(2))}. ${model.reason ?? ""}`;
  fill("model", said && `You gave "${card.title ?? card.pair.id}" ${grade}. ${said}`);
}

/** Sends the oldest turn. It throws if that is worth trying again. */
async function sendOne() {
  const [turn] = unsent;
  const answer = await call("POST", root.dataset.turn ?? "", bodyOf(turn)).catch((error) => {
    if (error instanceof Refusal) return error;
    throw error;
  });
  unsent.shift();
  if (answer instanceof Refusal) {
    say(part("trouble"), `That was not saved: ${answer.message}`);
    if (turn.done && history.includes(turn.done)) history.splice(history.indexOf(turn.done), 1);
    return;
  }
  say(part("trouble"), "");
  // A turn that was stored before its answer got lost finds its own grade there.
  if (turn.done && !turn.isUndo) turn.done.replaced = turn.wasTried && answer.replaced === turn.done.grade ? null : answer.replaced;
  if (turn.done) showModel(turn.done, turn.isUndo ? null : answer.model);
  const taken = new Set([...hand, ...cardsOf(unsent)].map(nameOf));
  for (const card of answer.cards) {
    if (taken.has(nameOf(card))) continue;
    hand.push(card);
    if (card.image) Object.assign(new Image(), { referrerPolicy: "no-referrer", src: card.image });
  }
  part("enough").hidden = !answer.enough;
}

/** @param {Turn} turn */
async function send(turn) {
  unsent.push(turn);
  show();
  if (isSending) return;
  isSending = true;
  while (unsent.length > 0) {
    try {
      await sendOne();
    } catch (error) {
      unsent[0].wasTried = true;
      say(part("trouble"), `Not saved yet, and still trying. Keep this page open. ${messageOf(error)}`);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLIS));
    }
    show();
  }
  isSending = false;
}

/**
 * Grades the current card, or without a grade skips it.
 * @param {number} [grade]
 */
function judge(grade) {
  const card = hand.shift();
  if (!card) return;
  const done = { card, grade };
  history.push(done);
  send({ done });
}

/** @param {Card} card */
function bringToFront(card) {
  hand = [card, ...hand.filter((other) => nameOf(other) !== nameOf(card))];
  show();
}

function undo() {
  const done = history.pop();
  if (!done) return;
  bringToFront(done.card);
  if (done.grade !== undefined) send({ done, isUndo: true });
}

/** @param {string} name */
function start(name) {
  rater = name;
  send({});
  setInterval(() => hand.length === 0 && unsent.length === 0 && send({}), IDLE_MILLIS);
}

document.addEventListener("click", (event) => {
  const button = within(event, "button");
  if (!button || !rater) return;
  if (button.dataset.grade) judge(Number(button.dataset.grade));
  if (button.id === "skip") judge();
  if (button.id === "undo") undo();
  if (button.dataset.card) {
    bringToFront(JSON.parse(button.dataset.card));
    root.scrollIntoView();
  }
});

document.addEventListener("keydown", (event) => {
  if (within(event, "input, textarea, select") || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const buttons = [...part("keys").querySelectorAll("button")];
  buttons.find((button) => button.dataset.key === event.key.toLowerCase())?.click();
});

addEventListener("beforeunload", (event) => unsent.some((turn) => turn.done) && event.preventDefault());

if (rater) {
  start(rater);
} else {
  const field = find("#who input", HTMLInputElement);
  field.value = localStorage.getItem(NAME_KEY) ?? "";
  part("who").hidden = false;
  part("who").addEventListener("submit", (event) => {
    event.preventDefault();
    const name = field.value.trim();
    if (!name) return;
    localStorage.setItem(NAME_KEY, name);
    part("who").replaceWith(element("p", { className: "note" }, `You are judging as ${name}.`));
    start(name);
  });
}
