// What is on screen, as the URL's fragment. No query reaches a proxy's log that way.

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
  typed: false, // whether to search for the query as typed, without corrections
  like: "",
  page: 1,
  doc: "",
};

export let state = read();
let onChange;
let isTyping = false;

export function watchState(listener) {
  onChange = listener;
  addEventListener("hashchange", () => {
    endTyping();
    changed();
  });
  onChange(null);
}

/** A link to the present state with some changes. Most changes go back to the first page. */
export function link(changes) {
  const next = { ...state, doc: "", page: "doc" in changes ? state.page : 1, ...changes };
  if ("q" in changes) next.typed = false;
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
  const target = link(changes);
  if (target !== (location.hash || "#")) {
    history[typing && isTyping ? "replaceState" : "pushState"](null, "", target);
    changed();
  }
  isTyping = typing;
}

export function endTyping() {
  isTyping = false;
}

export function differsBeyondDoc(before) {
  return JSON.stringify({ ...before, doc: "" }) !== JSON.stringify({ ...state, doc: "" });
}

function changed() {
  const before = state;
  state = read();
  onChange(before);
}

function read() {
  const params = new URLSearchParams(location.hash.slice(1));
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
    like: text("like"),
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
