// Tells the keys that label from the letters of a word that was meant for the query box.
//
// The r of "reset" looks like a command until the e comes. So a label's key waits for a pause in
// the typing, and is dropped if the keys around it turn out to spell something.

import { el } from "../core/dom.js";
import { decisionOf } from "./judging.js";
import { state } from "../core/state.js";

const PAUSE_MS = 600;
const PAUSE_AFTER_WORD_MS = 2000;
const HINT_MS = 5000;
// A run of commands has no vowel, so it is no word. A u counts only by itself. After one key,
// a letter that leaves the hits would too often make a word, such as rm.
const COMMANDS = /^(u|[nw]*([hjklrx]*[n123/?]?|[hjklrx]{2,}[fmopw]))$/;
// No word starts with this many, so their labels need not wait.
const SURELY_COMMANDS = /^[nw]*[hjklrx]{4}$/;
// These keys do nothing outside Compare, so there they are letters, as in hr.
const COLUMN_KEYS = /[hl]/;
// After a key that is no command at all, even a slow typist is taken to be still typing.
const STRAY = /[^fhjklmnopruwx123/?]/;
const ENDS_A_RUN = /^(Arrow|Tab$|Enter$|Escape$)/;

const held = new Map(); // by button, the function that saves its label
let run = "";
let timer;
let hint;

const isWord = () => !COMMANDS.test(run) || (state.view !== "compare" && COLUMN_KEYS.test(run));

export function startLabelKeys() {
  addEventListener("pointerdown", endRun);
  addEventListener("pagehide", endRun);
  addEventListener("focusin", ({ target }) => {
    if (target.matches("#query")) endRun();
  });
}

/** Takes each key that is pressed outside a text box, before it runs as a command. */
export function noteKey(event) {
  const { key, target } = event;
  // A button that was clicked has the focus, and a space or Enter after a word would press it.
  if (run && isWord() && [" ", "Enter"].includes(key) && target.closest(".judging")) {
    event.preventDefault();
  }
  if (ENDS_A_RUN.test(key)) endRun();
  if ([...key].length > 1 || (key === " " && !run)) return;
  if (SURELY_COMMANDS.test(run) && !isWord()) {
    saveHeld();
    run = run.slice(-2);
  }
  // Whoever changes the view and then moves among its hits has started afresh.
  if (/[123][hjkl]$/.test(run + key) && !isWord()) endRun();
  run += key;
  if (isWord() && held.size) {
    release();
    showHint();
  }
  clearTimeout(timer);
  timer = setTimeout(endRun, STRAY.test(run) ? PAUSE_AFTER_WORD_MS : PAUSE_MS);
}

/** Resolves once each label that waits for a pause has been sent or dropped. */
export async function keysSettled() {
  while (held.size) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS / 4));
}

/** Saves a button's label at the next pause. Returns false if its key is part of a word. */
export function holdLabel(button) {
  if (isWord()) {
    showHint();
    return false;
  }
  // A second key on one hit replaces the first, or takes it back if it is the same.
  const earlier = button.parentElement.querySelector(".held");
  earlier?.classList.remove("held");
  held.delete(earlier);
  if (earlier !== button) {
    held.set(button, decisionOf(button));
    button.classList.add("held");
  }
  return true;
}

function endRun() {
  clearTimeout(timer);
  run = "";
  saveHeld();
}

function saveHeld() {
  for (const save of release()) save();
}

function release() {
  const saves = [...held.values()];
  for (const button of held.keys()) button.classList.remove("held");
  held.clear();
  return saves;
}

function showHint() {
  if (hint?.isConnected) return;
  const text = "That looked like typing, so nothing was labelled. Press / to edit the query.";
  hint = el("p.typing-hint", { role: "alert" }, text);
  document.body.append(hint);
  setTimeout(() => hint.remove(), HINT_MS);
}
