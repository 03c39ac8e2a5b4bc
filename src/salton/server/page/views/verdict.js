// What an evaluation shows, in words that claim no more than its tests do.

import { systemName } from "../core/corpus.js";
import { counted, listed } from "../core/format.js";

const FEW_QUERIES = 25; // as in the report's own note
const MANY_UNJUDGED = 0.2;
const ROUNDING = 1e-9;

/** The systems with the best mean by the main metric. */
function leadersOf({ systems, metrics: [metric] }) {
  const best = Math.max(...Object.values(systems).map((own) => own[metric]));
  return Object.keys(systems).filter((name) => best - systems[name][metric] < ROUNDING);
}

export function verdictOf(report) {
  const { details, about } = report;
  const isFew = about.queries < FEW_QUERIES;
  const [heading, ...lines] = standingIn(report, isFew);
  if (isFew) lines.push(`That is too few queries to choose by: label at least ${FEW_QUERIES}.`);
  if (Object.values(details).some(({ unjudged }) => unjudged > MANY_UNJUDGED)) {
    lines.push(
      "Many hits have no label and count as not relevant, which favours the modes you labelled in.",
    );
  }
  return { heading, text: lines.join(" ") };
}

function standingIn(report, isFew) {
  const queries = `${counted(report.about.queries, "query", "queries")} with a relevant label`;
  const basis = `, judging by ${queries}`;
  const leaders = leadersOf(report);
  const names = listed(leaders.map(systemName));
  if (leaders.length > 1) return [`${names} are level${basis}`];
  const rivals = Object.keys(report.systems).filter((name) => name !== leaders[0]);
  if (!rivals.length)
    return [`${names} alone${basis}`, "Choose another mode to compare it with."];
  const beaten = report.comparisons
    .filter(
      ({ metric, against, significant }) =>
        metric === report.metrics[0] && against === leaders[0] && significant,
    )
    .map(({ system }) => system);
  const close = rivals.filter((name) => !beaten.includes(name));
  const lead = (others, words) =>
    others.length ? [`Its lead over ${listed(others.map(systemName))} ${words}.`] : [];
  return [
    `${names} ${isFew || close.length ? "is ahead so far" : "ranks best"}${basis}`,
    ...lead(beaten, "is unlikely to be chance"),
    ...lead(close, "could be chance"),
  ];
}
