// Starts the page, and draws the view that the URL names.

import { latestOnly } from "./core/api.js";
import { startCommits } from "./core/commits.js";
import { compareView } from "./views/compare-view.js";
import { showControls, startControls } from "./views/controls.js";
import { indexName } from "./core/corpus.js";
import { startDialogs } from "./views/dialogs.js";
import { announce, byId, el, fill } from "./core/dom.js";
import { evaluateView } from "./views/evaluate-view.js";
import { showFilterPanel, startFilterPanel } from "./views/filter-panel.js";
import { shortened } from "./core/format.js";
import { startJudging } from "./views/judging.js";
import { focusHit, startKeys } from "./views/keys.js";
import { loadLabels } from "./core/labels.js";
import { errorMessage } from "./views/messages.js";
import { showReader, startReader } from "./views/reader.js";
import { searchView } from "./views/search-view.js";
import { differsBeyondDoc, state, watchState } from "./core/state.js";

const VIEWS = { search: searchView, compare: compareView, evaluate: evaluateView };
const view = byId("view");
const nextSignal = latestOnly();
let drawing;

async function start() {
  try {
    await Promise.all([startCommits(), loadLabels()]);
  } catch (error) {
    fill(view, errorMessage(error, start));
    return;
  }
  startControls(toHits, redraw);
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

function redraw() {
  showFilterPanel(state);
  drawing = draw(state);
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
  const content = await VIEWS[state.view](state, signal).catch((error) =>
    errorMessage(error, redraw),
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

/** The focus leaves the query box at once, so that a late answer never has to take it. */
function toHits() {
  if (view.hasAttribute("aria-busy")) view.focus({ preventScroll: true });
  else focusView();
}

function focusView() {
  const first = view.querySelector(".hit");
  if (first) focusHit(first);
  else view.focus({ preventScroll: true });
}

startDialogs();
start();
