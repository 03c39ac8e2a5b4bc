// An evaluation's figures.

import { systemName } from "../core/corpus.js";
import { el } from "../core/dom.js";
import { fixed, shortened, signed, whole } from "../core/format.js";
import { link } from "../core/state.js";

const FIRST_QUERIES = 12;
const METRICS = { ndcg: "nDCG", mrr: "MRR", map: "MAP" };

const metricName = (metric) => metric.replace(/^[a-z]+/, (name) => METRICS[name] ?? name);

export function meansTable({ systems, intervals, details, metrics: [metric] }) {
  const rows = Object.keys(systems).map((name) => {
    const [low, high] = intervals[name][metric];
    const mean = systems[name][metric];
    const plot = el("div.interval", { "--low": low, "--high": high, "--mean": mean });
    const { unjudged } = details[name];
    const share = unjudged > 0 && unjudged < 0.01 ? "< 1%" : `${Math.round(100 * unjudged)}%`;
    return [
      systemName(name),
      el("b", {}, fixed(mean)),
      plot,
      `${fixed(low, 2)}–${fixed(high, 2)}`,
      share,
    ];
  });
  const axis = el(
    "div.axis",
    { "aria-hidden": "true" },
    ["0", "0.5", "1"].map((t) => el("span", {}, t)),
  );
  const header = [
    "Mode",
    metricName(metric),
    [el("span.unseen", {}, "Plot"), axis],
    "95% interval",
    "Unjudged hits",
  ];
  const about = `${metricName(metric)} is 1 if the relevant come first, and 0 if none is found.`;
  return section("Ranking quality", about, table("means", header, rows));
}

export function comparisonsTable({ comparisons, metrics: [metric] }) {
  const tests = comparisons.filter((each) => each.metric === metric);
  if (!tests.length) return null;
  const rows = tests.map((test) => [
    systemName(test.system),
    el("b", {}, outcomeOf(test)),
    signed(test.difference),
    test.interval.map(signed).join(" to "),
    [test.wins, test.ties, test.losses].map(whole).join(" / "),
    test.corrected_p < 0.001 ? "< 0.001" : fixed(test.corrected_p),
  ]);
  const header = ["Mode", "Verdict", "Difference", "95% interval", "Won / tied / lost", "p"];
  const about = `By ${metricName(metric)}, in a paired t-test with Holm’s correction.`;
  return section(`Against ${systemName(tests[0].against)}`, about, table("tests", header, rows));
}

function outcomeOf({ significant, difference, wins, losses }) {
  if (significant) return difference > 0 ? "better" : "worse";
  return wins + losses ? "could be chance" : "level";
}

export function metricsTable({ systems, metrics }) {
  const rows = Object.entries(systems).map(([name, own]) => [
    systemName(name),
    ...metrics.map((metric) => fixed(own[metric])),
  ]);
  const header = ["Mode", ...metrics.map(metricName)];
  return section("Every metric", "Means over the queries.", table("metrics", header, rows));
}

export function queriesTable({ per_query, metrics: [metric] }, { queries, qrels }) {
  const names = Object.keys(per_query);
  const scoresOf = (id) => names.map((name) => per_query[name][metric][id]);
  const weakness = (id) => scoresOf(id).reduce((sum, score) => sum + (score ?? 2), 0);
  const row = (id) => {
    const grades = Object.values(qrels[id]);
    const href = link({ view: "compare", q: queries[id], where: "", facets: [] });
    return [
      el("a", { href, dir: "auto" }, shortened(queries[id], 120)),
      grades.length ? `${grades.filter(Boolean).length} of ${grades.length}` : "unanswerable",
      ...scoresOf(id).map((score) => (score === undefined ? "–" : fixed(score, 2))),
    ];
  };
  const ids = Object.keys(queries).sort((a, b) => weakness(a) - weakness(b));
  const header = ["Query", "Relevant", ...names.map(systemName)];
  const first = table("by-query", header, ids.slice(0, FIRST_QUERIES).map(row));
  const onclick = ({ currentTarget }) => {
    const all = table("by-query", header, ids.map(row));
    first.replaceWith(all);
    currentTarget.remove();
    all.querySelectorAll("a")[FIRST_QUERIES].focus();
  };
  return section(
    "Queries",
    `By ${metricName(metric)}, weakest first. Open one to label the hits of every mode.`,
    first,
    ids.length > FIRST_QUERIES && el("button", { onclick }, `Show all ${whole(ids.length)}`),
  );
}

export const section = (heading, about, ...body) =>
  el(
    "section.figures",
    { "aria-label": heading },
    el("header", {}, el("h3", {}, heading), el("p", {}, about)),
    el("div", {}, body),
  );

function table(kind, header, rows) {
  const row = ([name, ...cells]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, name),
      cells.map((cell) => el("td", {}, cell)),
    );
  const head = el(
    "tr",
    {},
    header.map((name) => el("th", { scope: "col" }, name)),
  );
  const element = el(`table.${kind}`, {}, el("thead", {}, head), el("tbody", {}, rows.map(row)));
  return el("div.scrolls", { tabindex: 0 }, element);
}
