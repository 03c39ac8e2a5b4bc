// The chosen facets and the typed condition, as one `where`.

import { post } from "./api.js";
import { EVERYTHING } from "./corpus.js";

let lastValid = "";

/** Values are bound and names are quoted, so neither can change the expression. */
export function filterOf({ where, facets }) {
  // The line break ends a trailing SQL comment, which would swallow the other tests.
  const tests = where ? [`(${where}\n)`] : [];
  const params = {};
  [...new Set(facets.map(([field]) => field))].forEach((field, number) => {
    params[`facet${number}`] = facets.filter(([own]) => own === field).map(([, value]) => value);
    tests.push(`"${field.replaceAll('"', '""')}" IN (:facet${number})`);
  });
  return tests.length ? { where: tests.join(" AND "), params } : {};
}

/** Tried alone, a condition's errors are known to be its own, at positions in what was typed. */
export async function checkWhere(where, signal) {
  if (!where || where === lastValid) return;
  try {
    await post("search", { ...EVERYTHING, k: 1, where }, signal);
  } catch (error) {
    if (error.kind === "refused") error.where = where;
    throw error;
  }
  lastValid = where;
}

/** What every search for the state has in common. */
export const scopeOf = (state) => ({ ...filterOf(state), ...(state.typed && { typos: false }) });
