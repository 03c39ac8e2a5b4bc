// Counts by each value or range of a field, to tick.

import { latestOnly, post } from "../core/api.js";
import { completionOf } from "../core/completion.js";
import { info, modeIn, namedMode, shortPath } from "../core/corpus.js";
import { byId, el, fill } from "../core/dom.js";
import { everyValue, facetFields } from "../core/facet-fields.js";
import { filterOf, isRange } from "../core/filter.js";
import { counted, whole } from "../core/format.js";
import { pointerReleased } from "../core/pressing.js";
import { go, state } from "../core/state.js";

const FIRST_VALUES = 8;
const MOST_VALUES = 200;

const nextSignal = latestOnly();
const expanded = new Set();
let fields = null;
let chosenFor = null;
let drawnFor = null;

export const facetName = (field) => (field === "_file" ? "file" : field);

export function facetValue(field, value) {
  if (isRange(value)) return rangeName(value);
  return field === "_file" ? shortPath(String(value)) : String(value) || "(empty)";
}

function rangeName({ low = null, high = null }) {
  const isDate = typeof (low ?? high) === "string";
  if (high === null) return `${low} ${isDate ? "or later" : "or more"}`;
  if (low === null) return `${isDate ? "before" : "under"} ${high}`;
  if (!isDate) return `${low} to under ${high}`;
  const last = new Date(Date.parse(high) - 1).toJSON()?.slice(0, 10);
  return last === low ? low : `${low} to ${last}`;
}

const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);

const isChosen = (field, value) => state.facets.some((pair) => isSame(pair, [field, value]));

export function toggleFacet(field, value) {
  const others = state.facets.filter((pair) => !isSame(pair, [field, value]));
  go({ facets: isChosen(field, value) ? others : [...others, [field, value]] });
}

/** Choosing the fields is slow, so a commit keeps them unless the index is much changed. */
export function forgetCounts() {
  const isResized = Math.abs(info.documents - chosenFor?.documents) > 0.1 * chosenFor?.documents;
  if (isResized || !isSame(info.fields, chosenFor?.fields)) fields = null;
  drawnFor = null;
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
  const completion = completionOf(state);
  try {
    if (!fields) [fields, chosenFor] = [facetFields(), info];
    const offered = await fields;
    const asked = { ...matching, ...(hasMatches && (await completion).options) };
    const tally = offered.length && (await count(offered, asked, where, facets, signal));
    await pointerReleased();
    if (signal.aborted) return;
    if (tally) draw(tally, hasMatches);
    else fill(byId("facets"));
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
  const ask = (some, facets) => {
    const byValue = some.filter(({ edges }) => !edges).map(({ field }) => field);
    const byRange = some.filter(({ edges }) => edges).map(({ field, edges }) => [field, edges]);
    const counting = { ...everyValue(byValue), ranges: Object.fromEntries(byRange) };
    return post("facets", { ...matching, ...filterOf({ where, facets }), ...counting }, signal);
  };
  const ticked = offered.filter(({ field }) => chosen.some(([own]) => own === field));
  const answers = await Promise.all([
    ask(offered, chosen),
    ...ticked.map((each) =>
      ask(
        [each],
        chosen.filter(([own]) => own !== each.field),
      ),
    ),
  ]);
  const counts = new Map(offered.map(({ field }) => [field, []]));
  for (const { facets, ranges } of answers) {
    for (const [field, own] of Object.entries(facets)) counts.set(field, own);
    for (const [field, own] of Object.entries(ranges)) counts.set(field, own.flatMap(rangeCount));
  }
  return { total: answers[0].total ?? 0, counts };
}

const rangeCount = ({ low, high, count }) => (count ? [{ value: { low, high }, count }] : []);

function draw(tally, hasMatches) {
  const redraw = () => draw(tally, hasMatches);
  const groups = [...tally.counts].map(([field, counts]) => group(field, counts, redraw));
  const [verb, near] = tally.total === 1 ? ["matches", "is"] : ["match", "are"];
  const matching = modeIn(state) === "hybrid" ? `${verb} or ${near} near in meaning` : verb;
  const total = `${counted(tally.total, "document")} ${hasMatches ? matching : "to search"}`;
  fill(byId("facets"), groups, el("p.tally", {}, total));
}

function group(field, counts, redraw) {
  const isOpen = expanded.has(field);
  const most = isOpen ? MOST_VALUES : FIRST_VALUES;
  const shown = counts.filter(({ value }, at) => at < most || isChosen(field, value));
  for (const [own, value] of state.facets) {
    if (own === field && !shown.some((each) => isSame(each.value, value)))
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
