// Which fields are worth offering as facets, by value or by range, and in what order.

import { post } from "./api.js";
import { info } from "./corpus.js";
import { edgesOf } from "./range-edges.js";

const KINDS = /^(string|integer|boolean|date)(\[\])?$/;
const NUMBERS = ["integer", "float", "decimal"];
const DATES = ["date", "datetime", "utc"];
// Ranges of a number that only names a thing mean nothing.
const IDENTIFIER = /(^|[\s_-])(id|no|number|code|zip|phone)([\s_-]|$)/i;
const MOST_TRIED = 50; // the server's limit
const MOST_FIELDS = 8;
const MOST_RANGED = 4;
const MOST_COUNTED = 100_000;
const FEW_VALUES = 12;
const SAMPLE = 100;
const LONGEST_VALUE = 120;

export const everyValue = (facets) => ({ facets, facet_limit: MOST_COUNTED });

/** Each has its `field`, and `edges` if it is counted by range. Long lists of values come last. */
export async function facetFields() {
  const sizes = await valueCounts();
  const isShort = (field) => sizes.get(field) <= FEW_VALUES;
  const measures = Object.keys(info.fields).filter((field) => isMeasure(field) && !isShort(field));
  const cut = await Promise.all(
    measures
      .slice(0, MOST_RANGED)
      .map(async (field) => ({ field, edges: await edgesOf(field, holds(field, DATES)) })),
  );
  const byValue = (test) => [...sizes.keys()].filter(test).map((field) => ({ field }));
  return [
    ...byValue(isShort),
    ...cut.filter(({ edges }) => edges.length),
    ...byValue((field) => !isShort(field) && !measures.includes(field)),
  ].slice(0, MOST_FIELDS);
}

/** How many values each field has, if they repeat enough to narrow a search. */
async function valueCounts() {
  let fields = Object.keys(info.fields).filter(isGroupable).slice(0, MOST_TRIED);
  if (fields.length && info.documents > SAMPLE) fields = await repeatedInSample(fields);
  if (!fields.length) return new Map();
  const { facets } = await post("facets", everyValue(fields));
  const useful = fields.filter((field) => narrows(field, facets[field]));
  return new Map(useful.map((field) => [field, facets[field].length]));
}

const holds = (field, kinds) => info.fields[field].every((kind) => kinds.includes(kind));

const isMeasure = (field) =>
  !field.startsWith("_") &&
  (holds(field, DATES) || (holds(field, NUMBERS) && !IDENTIFIER.test(field)));

function isGroupable(field) {
  const kinds = info.fields[field];
  // A filter cannot compare a field of several kinds with one value.
  const isUniform = new Set(kinds.map((kind) => kind.replace("[]", ""))).size === 1;
  return (field === "_file" || !field.startsWith("_")) && isUniform && KINDS.test(kinds[0]);
}

/** Counting a field of unique values would download all of them, so a sample rules those out. */
async function repeatedInSample(fields) {
  const { hits } = await post("search", { where: "TRUE", k: SAMPLE });
  return fields.filter((field) => {
    const values = hits.flatMap((hit) =>
      field === "_file" ? (hit.location?.path ?? []) : (hit.fields[field] ?? []),
    );
    return values.length < SAMPLE / 2 || new Set(values).size < 0.95 * values.length;
  });
}

function narrows(field, counts) {
  const uses = counts.reduce((sum, { count }) => sum + count, 0);
  const isUsable = ({ value }) =>
    typeof value === "number"
      ? Number.isSafeInteger(value)
      : field === "_file" || String(value).length <= LONGEST_VALUE;
  const divides = counts.some(({ count }) => count < info.documents);
  return divides && counts.length <= 0.7 * uses && counts.every(isUsable);
}
