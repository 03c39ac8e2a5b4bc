// The query box, the views and the modes.

import * as corpus from "../core/corpus.js";
import { byId, el, fill } from "../core/dom.js";
import { counted } from "../core/format.js";
import { sortChoice } from "./sorting.js";
import { endTyping, go, link, state } from "../core/state.js";

const PAUSE_MS = 80;
const PAUSE_BEFORE_RERANKING_MS = 400;
const CHOSEN = ["view", "like", "mode", "modes", "rerank", "abstain", "sort"];
const input = byId("query");
let timer;

/** `toHits` moves the focus on, and `searchAgain` draws the present state anew. */
export function startControls(toHits, searchAgain) {
  const search = () => {
    clearTimeout(timer);
    if (input.value !== state.q) go({ q: input.value, like: "" }, true);
  };
  const finish = (event) => {
    event.preventDefault();
    search();
    endTyping();
  };
  input.addEventListener("input", () => {
    const isCostly = corpus.isReranked(state) || state.modes.some((m) => m.endsWith("+rerank"));
    clearTimeout(timer);
    timer = setTimeout(search, isCostly ? PAUSE_BEFORE_RERANKING_MS : PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "Escape") finish(event);
    // Enter and Escape keep the focus here, or the letters that follow would run as commands.
    if (event.key === "ArrowDown") toHits();
  });
  byId("ask").addEventListener("submit", (event) => {
    if (input.value === state.q) searchAgain();
    finish(event);
  });
  input.addEventListener("blur", endTyping);
  byId("controls").hidden = false;
}

export function showControls(before) {
  // Otherwise a click on a mode would undo keystrokes that have not been searched for yet.
  if (state.q !== before?.q && state.q !== input.value) {
    clearTimeout(timer);
    input.value = state.q;
  }
  byId("ask").hidden = byId("suggestions").hidden = state.view === "evaluate";
  for (const tab of byId("views").children) {
    tab.href = link({ view: tab.dataset.view, like: "" });
    tab.setAttribute("aria-current", tab.dataset.view === state.view ? "page" : "false");
  }
  // Redrawn between a press and its release, a control would lose the click.
  if (CHOSEN.some((name) => String(before?.[name]) !== String(state[name]))) showCorpus();
}

/** Draws what depends on the index: its size, and the choices that it offers. */
export function showCorpus() {
  const size = counted(corpus.info.documents, "document");
  fill(byId("corpus"), el("bdi", {}, corpus.indexName()), el("span", {}, size));
  const choices = state.view === "search" ? !state.like && searchChoices() : systemChoices();
  fill(byId("choices"), choices);
}

export function editQuery() {
  if (state.view === "evaluate") go({ view: "search" });
  input.focus();
  input.select();
}

function searchChoices() {
  const modes = corpus
    .offeredModes()
    .map((mode) => segment("radio", mode, mode === corpus.modeIn(state), () => go({ mode })));
  return [
    el("div.segments", { role: "radiogroup", "aria-label": "Mode" }, modes),
    corpus.settings.rerank && option("rerank", "Rerank", "Order the best hits by a cross-encoder"),
    (corpus.isCalibrated(state) || state.abstain) &&
      option("abstain", "Good matches only", "Drop hits under the calibrated cut-off"),
    corpus.info.documents > 0 && sortChoice(),
  ];
}

function systemChoices() {
  const chosen = corpus.systemsIn(state);
  const systems = corpus.offeredSystems(state.view).map((system) =>
    segment("checkbox", system, chosen.includes(system), ({ target }) => {
      const modes = target.checked ? [...chosen, system] : chosen.filter((s) => s !== system);
      if (modes.length) go({ modes });
      else target.checked = true;
    }),
  );
  return el("div.segments", { role: "group", "aria-label": "Modes to compare" }, systems);
}

function segment(type, system, checked, onchange) {
  return el(
    "label",
    { title: corpus.MODES[corpus.optionsOf(system).mode].about },
    el("input", { type, name: "mode", checked, "data-name": system, onchange }),
    corpus.systemName(system),
  );
}

function option(name, text, title) {
  const onchange = ({ target }) => go({ [name]: target.checked });
  const box = el("input", { type: "checkbox", checked: state[name], "data-name": name, onchange });
  return el("label.option", { title }, box, text);
}
