// Starts the page, and draws the view that the URL names.

import { latestOnly } from "./api.js";
import { compareView } from "./compare-view.js";
import { showControls, startControls } from "./controls.js";
import { indexName, loadCorpus } from "./corpus.js";
import { startDialogs } from "./dialogs.js";
import { announce, byId, el, fill } from "./dom.js";
import { evaluateView } from "./evaluate-view.js";
import { showFilterPanel, startFilterPanel } from "./filter-panel.js";
import { shortened } from "./format.js";
import { startJudging } from "./judging.js";
import { focusHit, startKeys } from "./keys.js";
import { loadLabels } from "./labels.js";
import { errorMessage } from "./messages.js";
import { showReader, startReader } from "./reader.js";
import { searchView } from "./search-view.js";
import { differsBeyondDoc, state, watchState } from "./state.js";

const VIEWS = { search: searchView, compare: compareView, evaluate: evaluateView };
const view = byId("view");
const nextSignal = latestOnly();
let drawing;

async function start() {
  try {
    await Promise.all([loadCorpus(), loadLabels()]);
  } catch (error) {
    fill(view, errorMessage(error, start));
    return;
  }
  startControls(toHits);
  startFilterPanel();
  startJudging();
  startReader();
  startKeys();
  watchState(show);
  if (!state.q && !state.doc) byId("query").focus();
}

async function show(before) {
  if (!before || differsBeyondDoc(before)) {
    const subject = state.view === "evaluate" ? "Evaluate" : shortened(state.q.trim(), 60);
    document.title = [subject, indexName(), "Salton"].filter(Boolean).join(" · ");
    document.body.dataset.view = state.view;
    showControls(before);
    showFilterPanel(before);
    drawing = draw(before);
  }
  // The passage to mark comes with the hits.
  if (state.doc) await drawing;
  showReader();
}

async function draw(before) {
  const signal = nextSignal();
  const isElsewhere = ["view", "like", "page"].some((name) => before?.[name] !== state[name]);
  const hadFocus = view.contains(document.activeElement);
  view.setAttribute("aria-busy", true);
  if (before?.view !== state.view) {
    fill(
      view,
      el(
        "p.waiting",
        {},
        state.view === "evaluate" ? "Running every labelled query…" : "Searching…",
      ),
    );
  }
  const retry = () => {
    showFilterPanel(state);
    drawing = draw(state);
  };
  const content = await VIEWS[state.view](state, signal).catch((error) =>
    errorMessage(error, retry),
  );
  if (signal.aborted) return;
  const hasFocus = view.contains(document.activeElement);
  fill(view, content);
  view.removeAttribute("aria-busy");
  byId("where").setAttribute("aria-invalid", view.querySelector(".bad-filter") !== null);
  announce(view.querySelector("h2").textContent);
  if (isElsewhere) scrollTo(0, 0);
  if (hasFocus || (hadFocus && document.activeElement === document.body)) focusView();
}

async function toHits() {
  const { q } = state;
  await drawing;
  const input = byId("query");
  // Whoever has typed on meanwhile must not have their letters taken for commands.
  const isWaiting = document.activeElement === input && input.value === q && state.q === q;
  if (isWaiting) focusView();
}

function focusView() {
  const first = view.querySelector(".hit");
  if (first) focusHit(first);
  else view.focus({ preventScroll: true });
}

startDialogs();
start();
