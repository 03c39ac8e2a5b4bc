// A score taken apart, as bars.

import { el } from "../core/dom.js";
import { counted, fixed } from "../core/format.js";

const MOST_BARS = 12;

export function whyOf({ formula, parts, terms, score, score_name }, range) {
  const areTerms = parts.every((part) => terms.some(({ term }) => term === part.name));
  const termParts = terms.map((term) => ({
    name: term.term,
    value: term.share,
    detail: countsOf(term),
  }));
  const total = el(
    "tr",
    {},
    el("th", { scope: "row", colspan: 2 }, score_name),
    el("td", {}, fixed(score)),
  );
  return [
    bars("Parts of the score", areTerms ? parts.toSorted(largestFirst) : parts, range, total),
    el("p.formula", {}, formula),
    !areTerms &&
      terms.some(({ share }) => share > 0) &&
      bars("Keywords, term by term", termParts.sort(largestFirst), [0, null]),
  ];
}

const largestFirst = (a, b) => b.value - a.value;

function countsOf({ fields, tf, df }) {
  if (!df) return "in no document";
  const places = Object.entries(fields).map(
    ([field, count]) => `${count === 1 ? "once" : counted(count, "time")} in ${field}`,
  );
  // A prefix or a synonym stands for several terms, and has no counts by field.
  return `${places.join(", ") || (tf ? "here" : "not here")}; in ${counted(df, "document")}`;
}

/** The track is the score's range where that has an end, so that a cosine of 0.3 looks like one. */
function bars(caption, parts, [floor, ceiling], total) {
  const rows = parts.slice(0, MOST_BARS);
  const rest = parts.slice(MOST_BARS);
  if (rest.length) {
    const value = rest.reduce((sum, part) => sum + part.value, 0);
    rows.push({ name: counted(rest.length, "other"), value, detail: "" });
  }
  // Each bar starts where the one above ends, so the picture is the sum.
  const sums = [0];
  for (const { value } of rows) sums.push(sums.at(-1) + value);
  const least = Math.min(...sums);
  const span = Math.max(...sums, ceiling ?? 0) - least || 1;
  const row = ({ name, value, detail }, at) => {
    const from = Math.min(sums[at], sums[at + 1]) - least;
    const extent = { "--from": from / span, "--size": Math.abs(value) / span };
    // A logit has no least value to measure from.
    const bar = el(value < 0 ? "div.bar.negative" : "div.bar", floor === null ? {} : extent);
    return el(
      "tr",
      {},
      el("th", { scope: "row" }, el("bdi", {}, name)),
      el("td", {}, bar, el("small", {}, detail)),
      el("td", {}, fixed(value)),
    );
  };
  return el(
    "table.bars",
    {},
    el("caption", {}, caption),
    el("tbody", {}, rows.map(row)),
    total && el("tfoot", {}, total),
  );
}
