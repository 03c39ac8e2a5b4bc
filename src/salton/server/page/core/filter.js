// The chosen facets and the typed condition, as one `where`.

import { post } from "./api.js";

let lastValid = "";

/** A range has its `low` and not its `high`, and either may be null. */
export const isRange = (value) => value?.constructor === Object;

/** Values are bound and names are quoted, so neither can change the expression. */
export function filterOf({ where, facets }) {
  // The line break ends a trailing SQL comment, which would swallow the other tests.
  const tests = where ? [`(${where}\n)`] : [];
  const params = {};
  const bound = (value) => {
    const name = `facet${Object.keys(params).length}`;
    params[name] = value;
    return `:${name}`;
  };
  for (const field of new Set(facets.map(([own]) => own))) {
    const name = `"${field.replaceAll('"', '""')}"`;
    const chosen = facets.filter(([own]) => own === field).map(([, value]) => value);
    const values = chosen.filter((value) => !isRange(value));
    const options = chosen.filter(isRange).map(({ low = null, high = null }) => {
      const from = low === null ? `${name} IS NOT NULL` : `${name} >= ${bound(low)}`;
      return high === null ? from : `${from} AND ${name} < ${bound(high)}`;
    });
    if (values.length) options.push(`${name} IN (${bound(values)})`);
    tests.push(`(${options.join(" OR ")})`);
  }
  return tests.length ? { where: tests.join(" AND "), params } : {};
}

/** Tried alone, a condition's errors are known to be its own, at positions in what was typed. */
export async function checkWhere(where, signal) {
  if (!where || where === lastValid) return;
  try {
    await post("search", { k: 1, where }, signal);
  } catch (error) {
    if (error.kind === "refused") error.where = where;
    throw error;
  }
  lastValid = where;
}

/** What every search for the state has in common. */
export const scopeOf = (state) => ({ ...filterOf(state), ...(state.typed && { typos: false }) });
