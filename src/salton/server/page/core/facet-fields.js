// Which fields are worth offering as facets.

import { post } from "./api.js";
import { EVERYTHING, info } from "./corpus.js";

const KINDS = /^(string|integer|boolean|date)(\[\])?$/;
const MOST_TRIED = 50; // the server's limit
const MOST_FIELDS = 6;
const MOST_COUNTED = 100_000;
const SAMPLE = 100;
const LONGEST_VALUE = 120;

export const everyValue = (facets) => ({ facets, facet_limit: MOST_COUNTED });

export async function facetFields() {
  let fields = Object.keys(info.fields).filter(isGroupable).slice(0, MOST_TRIED);
  if (fields.length && info.documents > SAMPLE) fields = await repeatedInSample(fields);
  if (!fields.length) return [];
  const { facets } = await post("facets", everyValue(fields));
  return fields.filter((field) => narrows(field, facets[field])).slice(0, MOST_FIELDS);
}

function isGroupable(field) {
  const kinds = info.fields[field];
  // A filter cannot compare a field of several kinds with one value.
  const isUniform = new Set(kinds.map((kind) => kind.replace("[]", ""))).size === 1;
  return (field === "_file" || !field.startsWith("_")) && isUniform && KINDS.test(kinds[0]);
}

/** Counting a field of unique values would download all of them, so a sample rules those out. */
async function repeatedInSample(fields) {
  const { hits } = await post("search", { ...EVERYTHING, k: SAMPLE });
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
