// Starts the page, and draws the view that the URL names.

import { latestOnly } from "./core/api.js";
import { checkCommit, startCommits, watchCommits } from "./core/commits.js";
import { compareView } from "./views/compare-view.js";
import { showControls, showCorpus, startControls } from "./views/controls.js";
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
import { pointerReleased, startPressing } from "./core/pressing.js";
import { showReader, startReader } from "./views/reader.js";
import { searchView } from "./views/search-view.js";
import { keepingSpot, returnTo, spotOnScreen } from "./views/spot.js";
import { differsBeyondDoc, state, watchState } from "./core/state.js";
import { showSuggestions, startSuggestions } from "./views/suggestions.js";

const VIEWS = { search: searchView, compare: compareView, evaluate: evaluateView };
const view = byId("view");
const nextSignal = latestOnly();
let drawing;
let isOutdated = false;

async function start() {
  try {
    await Promise.all([startCommits(), loadLabels()]);
  } catch (error) {
    fill(view, errorMessage(error, start));
    return;
  }
  startControls(toHits, searchAgain);
  startSuggestions();
  startPressing();
  startFilterPanel();
  startJudging();
  startReader();
  startKeys();
  watchState(show, spotOnScreen);
  watchCommits(() => {
    isOutdated = true;
    showCommit();
  });
  if (!state.q && !state.doc) byId("query").focus();
}

async function show(before, spot) {
  if (!before || differsBeyondDoc(before)) {
    const subject = state.view === "evaluate" ? "Evaluate" : shortened(state.q.trim(), 60);
    document.title = [subject, indexName(), "Salton"].filter(Boolean).join(" · ");
    document.body.dataset.view = state.view;
    showControls(before);
    showSuggestions();
    showFilterPanel(before);
    drawing = draw(before, spot);
  }
  // The passage to mark comes with the hits.
  if (state.doc) await drawing;
  showReader();
  showCommit();
}

/** Waits for a search in progress, which a run of commits would otherwise never let finish. */
async function showCommit() {
  await drawing;
  await pointerReleased();
  // An open document keeps its hit, which gets the focus back when it closes.
  if (!isOutdated || state.doc || view.hasAttribute("aria-busy")) return;
  showCorpus();
  showSuggestions();
  showFilterPanel(state);
  drawing = refresh();
}

function searchAgain() {
  checkCommit();
  showFilterPanel(state);
  drawing = draw(state);
}

async function draw(before, spot) {
  const isElsewhere = ["view", "like", "page"].some((name) => before?.[name] !== state[name]);
  const hadFocus = view.contains(document.activeElement);
  view.setAttribute("aria-busy", true);
  if (before?.view !== state.view) {
    const text = state.view === "evaluate" ? "Running every labelled query…" : "Searching…";
    fill(view, el("p.waiting", {}, text));
  }
  const put = await fetchView();
  if (!put) return;
  const focused = document.activeElement;
  const takesFocus = view.contains(focused) || (hadFocus && focused === document.body);
  if (spot) {
    put();
    returnTo(spot, takesFocus);
  } else if (!isElsewhere && focused.closest(".hit")) keepingSpot(put);
  else {
    put();
    if (isElsewhere) scrollTo(0, 0);
    if (takesFocus) focusView();
  }
  view.removeAttribute("aria-busy");
  announce(view.querySelector("h2").textContent);
  if (isOutdated) showCommit();
}

/** Draws the same state for a new commit. Nobody asked for that, so nothing may move. */
async function refresh() {
  const put = await fetchView();
  if (put && state.doc) isOutdated = true;
  else if (put) keepingSpot(put);
}

/** Gives a function that puts the view on screen, or null if a later one has been asked for. */
async function fetchView() {
  const signal = nextSignal();
  isOutdated = false;
  const content = await VIEWS[state.view](state, signal).catch((error) =>
    errorMessage(error, searchAgain),
  );
  await pointerReleased();
  if (signal.aborted) return null;
  return () => {
    fill(view, content);
    byId("where").setAttribute("aria-invalid", view.querySelector(".bad-filter") !== null);
  };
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
