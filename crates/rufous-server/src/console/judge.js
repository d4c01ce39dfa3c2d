// The Judge page. It shows the next card at once, and sends each key's turn in order until the server has it.

import { worded } from "./console.js";

const RETRY_MILLIS = 1000;
const IDLE_MILLIS = 5000;
const NAME_KEY = "rufous-rater";

const part = (id) => document.getElementById(id);
const root = part("judge");
const nameOf = ({ pair }) => JSON.stringify(pair);

let rater = root.dataset.rater;
// The cards still to show, the current one first.
let hand = [];
// What was done with each card, for undoing it.
const history = [];
// The turns that the server has not acknowledged, the oldest first.
const unsent = [];
let isSending = false;
let shown = null;

function fill(id, text) {
  part(id).textContent = text ?? "";
  part(id).hidden = !text;
}

function showCard(card) {
  const columns = Object.entries(card.pair.query.columns ?? {});
  fill("query", card.query);
  fill("columns", columns.map(([name, value]) => `${name}: ${value}`).join(", "));
  fill("title", card.title);
  fill("text", card.text);
  part("fields").replaceChildren();
  for (const [name, value] of [...card.fields, ["id", card.pair.id]]) {
    const [term, description] = [document.createElement("dt"), document.createElement("dd")];
    [term.textContent, description.textContent] = [name, value];
    part("fields").append(term, description);
  }
  // Without this, the last card's picture would stay until the new one has loaded.
  part("picture").removeAttribute("src");
  part("picture").hidden = !card.image;
  if (card.image) part("picture").src = card.image;
  part("link").hidden = !card.link;
  if (card.link) part("link").href = card.link;
  part("card").scrollTop = 0;
}

function show() {
  const [card] = hand;
  if (card && card !== shown) showCard(card);
  shown = card;
  part("card").hidden = !card;
  part("keys").hidden = false;
  part("no-card").hidden = Boolean(card) || unsent.length > 0;
  for (const button of root.querySelectorAll("[data-grade], #skip")) button.disabled = !card;
  part("undo").disabled = history.length === 0;
  const waiting = unsent.filter((turn) => turn.done).length;
  const judged = history.filter((done) => done.grade !== undefined).length;
  part("saved").textContent = waiting > 0 ? `Saving ${waiting} …` : `${judged} judged and saved`;
}

function bodyOf({ done, isUndo }) {
  // The cards of later turns are still this page's, and must not be dealt again.
  const pending = unsent.slice(1).flatMap((turn) => (turn.done ? [turn.done.card] : []));
  const body = { rater, held: hand.map((card) => card.pair), pending: pending.map((card) => card.pair) };
  if (!done) return body;
  const { pair } = done.card;
  if (done.grade === undefined) return { ...body, skip: pair };
  return { ...body, label: { pair, grade: isUndo ? done.replaced : done.grade } };
}

function showModel({ card, grade }, model) {
  const said = model && `The model gave it ${Number(model.grade.toFixed(2))}. ${model.reason ?? ""}`;
  fill("model", said && `You gave "${card.title ?? card.pair.id}" ${grade}. ${said}`);
}

// Sends the oldest turn. It throws if that is worth trying again.
async function sendOne() {
  const turn = unsent[0];
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(bodyOf(turn)) };
  const response = await fetch(root.dataset.turn, request);
  if (response.redirected) throw new Error("you are signed out; sign in again in another tab");
  const answer = await response.json();
  if (response.status >= 500) throw new Error(answer.error);
  unsent.shift();
  fill("trouble", response.ok ? "" : `That was not saved: ${worded({ ...answer, message: answer.error })}`);
  if (!response.ok) {
    if (history.includes(turn.done)) history.splice(history.indexOf(turn.done), 1);
    return;
  }
  // A turn that was stored before its answer got lost finds its own grade there.
  if (turn.done && !turn.isUndo) turn.done.replaced = turn.wasTried && answer.replaced === turn.done.grade ? null : answer.replaced;
  if (turn.done) showModel(turn.done, turn.isUndo ? null : answer.model);
  const taken = new Set([...hand, ...unsent.flatMap(({ done }) => (done ? [done.card] : []))].map(nameOf));
  for (const card of answer.cards.filter((card) => !taken.has(nameOf(card)))) {
    hand.push(card);
    if (card.image) Object.assign(new Image(), { referrerPolicy: "no-referrer", src: card.image });
  }
  part("enough").hidden = !answer.enough;
}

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
      fill("trouble", `Not saved yet, and still trying. Keep this page open: ${error.message}`);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLIS));
    }
    show();
  }
  isSending = false;
}

// Grades the current card, or without a grade skips it.
function judge(grade) {
  const done = { card: hand.shift(), grade };
  history.push(done);
  send({ done });
}

function bringToFront(card) {
  hand = [card, ...hand.filter((other) => nameOf(other) !== nameOf(card))];
  show();
}

function undo() {
  const done = history.pop();
  bringToFront(done.card);
  if (done.grade !== undefined) send({ done, isUndo: true });
}

function start(name) {
  rater = name;
  send({});
  setInterval(() => hand.length === 0 && unsent.length === 0 && send({}), IDLE_MILLIS);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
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
  const isTyping = event.target.matches("input, textarea, select");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const buttons = [...part("keys").querySelectorAll("button")];
  buttons.find((button) => button.dataset.key === event.key.toLowerCase())?.click();
});

addEventListener("beforeunload", (event) => unsent.some((turn) => turn.done) && event.preventDefault());

if (rater) {
  start(rater);
} else {
  const form = part("who");
  form.rater.value = localStorage.getItem(NAME_KEY) ?? "";
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const name = form.rater.value.trim();
    if (!name) return;
    localStorage.setItem(NAME_KEY, name);
    form.replaceWith(Object.assign(document.createElement("p"), { className: "note", textContent: `You are judging as ${name}.` }));
    start(name);
  });
}
