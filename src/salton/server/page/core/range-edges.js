// Round edges that cut a field of numbers or dates into ranges of about equal size.

import { post } from "./api.js";

const RANGES = 5;
const MOST_STEPS = 100; // Steps and round numbers together stay under the server's 250 edges.
const DECADES = 12;
const DAY_MS = 86_400_000;

/** Returns no edges if the values cannot be cut. */
export async function edgesOf(field, isDate) {
  const end = async (sort) => (await post("search", { sort: [sort], k: 1 })).hits[0]?.fields[field];
  const [least, most] = await Promise.all([end(field), end(`-${field}`)]);
  const candidates = isDate ? roundDates(least, most) : roundNumbers(Number(least), Number(most));
  if (!candidates.length) return [];
  const { ranges } = await post("facets", { ranges: { [field]: candidates } });
  return nearestToQuantiles(candidates, ranges[field]);
}

/** Even steps suit ratings, and steps of 1, 2 and 5 suit prices, of which a few are huge. */
function roundNumbers(least, most) {
  const largest = Math.min(Math.max(Math.abs(least), Math.abs(most)), Number.MAX_SAFE_INTEGER);
  const top = Math.ceil(Math.log10(largest));
  const scale = sequence(DECADES).flatMap((n) => [1, 2, 5].map((d) => Number(`${d}e${top - n}`)));
  const step = scale.filter((each) => (most - least) / each <= 2 * RANGES ** 2).sort(rising)[0];
  const first = Math.floor(least / step);
  const steps = sequence(MOST_STEPS).map((n) => Number(((first + n) * step).toPrecision(15)));
  const all = new Set([0, ...steps, ...scale, ...scale.map((each) => -each)]);
  return [...all].filter((edge) => least < edge && edge <= most).sort(rising);
}

/** The first days of years, of months, or plain days, whichever the span has enough of. */
function roundDates(least, most) {
  const [first, last] = [least, most].map((moment) => new Date(String(moment).slice(0, 10)));
  const days = (last - first) / DAY_MS;
  if (!(days > 0)) return [];
  const years = last.getUTCFullYear() - first.getUTCFullYear();
  const dates = sequence(MOST_STEPS).map((back) => {
    const date = new Date(last);
    if (days <= MOST_STEPS) date.setUTCDate(last.getUTCDate() - back);
    else if (years < RANGES) date.setUTCMonth(last.getUTCMonth() - back, 1);
    // The steps widen, so that a stray date in the distant past does not blur the recent ones.
    else date.setUTCFullYear(last.getUTCFullYear() - Math.max(back, (back - 30) ** 3 / 200), 0, 1);
    return date;
  });
  const within = dates.filter((date) => date > first).reverse();
  return within.map((date) => date.toISOString().slice(0, 10));
}

function nearestToQuantiles(candidates, ranges) {
  let total = 0;
  const below = ranges.map(({ count }) => (total += count));
  const cuts = sequence(candidates.length).filter((at) => 0 < below[at] && below[at] < total);
  if (!cuts.length) return [];
  const chosen = sequence(RANGES - 1).map((n) => {
    const gap = (at) => Math.abs(below[at] - (total * (n + 1)) / RANGES);
    return cuts.reduce((best, at) => (gap(at) < gap(best) ? at : best));
  });
  return [...new Set(chosen)].map((at) => candidates[at]);
}

const sequence = (length) => [...Array(length).keys()];

const rising = (a, b) => a - b;
