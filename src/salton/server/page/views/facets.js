// Counts by each value of a field, to tick.

import { latestOnly, post } from "../core/api.js";
import { modeIn, namedMode, shortPath } from "../core/corpus.js";
import { byId, el, fill } from "../core/dom.js";
import { everyValue, facetFields } from "../core/facet-fields.js";
import { filterOf } from "../core/filter.js";
import { counted, whole } from "../core/format.js";
import { go, state } from "../core/state.js";

const FIRST_VALUES = 8;
const MOST_VALUES = 200;

const nextSignal = latestOnly();
const expanded = new Set();
let fields = null;
let drawnFor = null;

export const facetName = (field) => (field === "_file" ? "file" : field);

export const facetValue = (field, value) =>
  field === "_file" ? shortPath(String(value)) : String(value) || "(empty)";

const isChosen = (field, value) => state.facets.some(([f, v]) => f === field && v === value);

export function toggleFacet(field, value) {
  const others = state.facets.filter(([f, v]) => f !== field || v !== value);
  go({ facets: isChosen(field, value) ? others : [...others, [field, value]] });
}

export async function showFacets() {
  // A dense search ranks every document, so its counts do not depend on the query.
  const isDense = modeIn(state) === "dense";
  const hasMatches = state.view === "search" && state.q.trim() && !state.like && !isDense;
  const typed = state.typed && { typos: false };
  const matching = hasMatches ? { query: state.q, mode: namedMode(state), ...typed } : {};
  const { where, facets } = state;
  const key = JSON.stringify([matching, where, facets]);
  if (key === drawnFor) return;
  drawnFor = key;
  const signal = nextSignal();
  try {
    const offered = await (fields ??= facetFields());
    if (offered.length) draw(await count(offered, matching, where, facets, signal), hasMatches);
  } catch (error) {
    if (signal.aborted) return;
    drawnFor = null;
    if (error.kind !== "refused") fields = null;
    // The view makes the same request, and says what is wrong with it.
    fill(byId("facets"));
  }
}

/** A field's own ticks do not narrow its counts, so that a second value can be added. */
async function count(offered, matching, where, chosen, signal) {
  const ask = (names, facets) =>
    post("facets", { ...matching, ...filterOf({ where, facets }), ...everyValue(names) }, signal);
  const ticked = offered.filter((field) => chosen.some(([own]) => own === field));
  const answers = await Promise.all([
    ask(offered, chosen),
    ...ticked.map((field) =>
      ask(
        [field],
        chosen.filter(([own]) => own !== field),
      ),
    ),
  ]);
  const counts = new Map(answers.flatMap((answer) => Object.entries(answer.facets)));
  return { total: answers[0].total ?? 0, counts };
}

function draw(tally, hasMatches) {
  const redraw = () => draw(tally, hasMatches);
  const groups = [...tally.counts].map(([field, counts]) => group(field, counts, redraw));
  const total = hasMatches
    ? `${counted(tally.total, "document")} ${tally.total === 1 ? "matches" : "match"}`
    : `${counted(tally.total, "document")} to search`;
  fill(byId("facets"), groups, el("p.tally", {}, total));
}

function group(field, counts, redraw) {
  const isOpen = expanded.has(field);
  const most = isOpen ? MOST_VALUES : FIRST_VALUES;
  const shown = counts.filter(({ value }, at) => at < most || isChosen(field, value));
  for (const [own, value] of state.facets) {
    if (own === field && !shown.some((each) => each.value === value))
      shown.push({ value, count: 0 });
  }
  if (!shown.length) return null;
  const toggle = () => {
    expanded[isOpen ? "delete" : "add"](field);
    redraw();
  };
  const more = `${whole(Math.min(counts.length, MOST_VALUES) - FIRST_VALUES)} more`;
  return el(
    "fieldset.facet",
    {},
    el("legend", {}, facetName(field)),
    shown.map(({ value, count }) => row(field, value, count)),
    counts.length > FIRST_VALUES &&
      el("button.quiet", { "data-name": field, onclick: toggle }, isOpen ? "Fewer" : more),
  );
}

function row(field, value, count) {
  const text = facetValue(field, value);
  return el(
    "label",
    { title: text },
    el("input", {
      type: "checkbox",
      checked: isChosen(field, value),
      "data-name": JSON.stringify([field, value]),
      onchange: () => toggleFacet(field, value),
    }),
    el("bdi", {}, text),
    " ",
    el("span.count", {}, whole(count)),
  );
}
