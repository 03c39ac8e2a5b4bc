// What is on screen, as the URL's fragment. No query reaches a proxy's log that way.

import { entry, keepSpot, push, replace, stepBack, watchHistory, whenSettled } from "./history.js";

// A query that stood this long has been read, whether or not it was entered.
const READING_MS = 1500;
const VIEWS = ["search", "compare", "evaluate"];
const BLANK = {
  view: "search",
  q: "",
  mode: "",
  modes: [],
  where: "",
  facets: [], // pairs of a field and a value
  rerank: false,
  abstain: false,
  typed: false, // whether to search for the query as typed, without corrections or prefixes
  browse: false, // whether to list the documents when there is no query
  sort: "",
  like: "",
  seen: "", // the checksum of the text that `like` was asked for
  page: 1,
  doc: "",
};

export let state = read();
let typedAt = -Infinity;

/** `listener` gets the state before, and the spot to return to if there is one. */
export function watchState(listener, spotOnScreen) {
  const changed = (spot) => {
    const before = state;
    state = read();
    endTyping();
    listener(before, spot);
  };
  watchHistory(changed, spotOnScreen);
  addEventListener("click", followLink);
  listener(null, entry().spot);
}

/** A link to the present state with some changes. Most changes go back to the first page. */
export function link(changes) {
  const next = { ...state, doc: "", page: "doc" in changes ? state.page : 1, ...changes };
  if ("q" in changes) next.typed = false;
  if (!next.like) next.seen = "";
  const params = new URLSearchParams();
  for (const [name, blank] of Object.entries(BLANK)) {
    const value = next[name];
    if (name === "facets") value.forEach((pair) => params.append("facet", JSON.stringify(pair)));
    else if (String(value) !== String(blank)) params.set(name, value);
  }
  return `#${params}`;
}

/** A run of keystrokes makes one entry in the history. */
export function go(changes, typing = false) {
  whenSettled(() => {
    visit(link(changes), typing && performance.now() - typedAt < READING_MS);
    if (typing) typedAt = performance.now();
  });
}

export function endTyping() {
  typedAt = -Infinity;
}

/** The search that "More like this" started from, at the page that it had reached. */
export const linkToOrigin = () => entry().origin?.hash ?? link({ like: "" });

export function differsBeyondDoc(before) {
  return JSON.stringify({ ...before, doc: "" }) !== JSON.stringify({ ...state, doc: "" });
}

function followLink(event) {
  const hash = event.target.closest("a[href^='#']")?.getAttribute("href");
  const isChord = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!hash || isChord || event.defaultPrevented) return;
  event.preventDefault();
  whenSettled(() => visit(hash));
}

function visit(hash, continuesTyping = false) {
  const here = location.hash || "#";
  if (hash === here) return;
  keepSpot();
  const next = read(hash);
  const { origin, spot, isOverList } = entry();
  const isSameList = !differsBeyondDoc(next);
  // A closed document leaves no entry behind, so that Back does not open it again.
  if (state.doc && isSameList && !next.doc && isOverList) stepBack();
  else if (state.doc && isSameList) replace(hash, entry());
  else if (continuesTyping) replace(hash, {});
  else if (isSameList) push(hash, { origin, spot, isOverList: true });
  else if (next.like && state.like) push(hash, { origin });
  else if (next.like) push(hash, { origin: { hash: link({ doc: "" }), spot } });
  else push(hash, { spot: hash === origin?.hash ? origin.spot : undefined });
}

function read(hash = location.hash) {
  const params = new URLSearchParams(hash.slice(1));
  const text = (name) => params.get(name) ?? "";
  return {
    view: VIEWS.find((view) => view === text("view")) ?? BLANK.view,
    q: text("q"),
    mode: text("mode"),
    modes: text("modes").split(",").filter(Boolean),
    where: text("where"),
    facets: params.getAll("facet").map(facetIn).filter(Boolean),
    rerank: text("rerank") === "true",
    abstain: text("abstain") === "true",
    typed: text("typed") === "true",
    browse: text("browse") === "true",
    sort: text("sort"),
    like: text("like"),
    seen: text("seen"),
    page: Math.max(1, parseInt(text("page"), 10) || 1),
    doc: text("doc"),
  };
}

function facetIn(text) {
  try {
    const [field, value] = JSON.parse(text);
    return typeof field === "string" && value !== undefined && [field, value];
  } catch {
    return null;
  }
}
