// The index's labels, and the changes that are on their way to it.

import { get, post } from "./api.js";

let grades = new Map(); // by query, then by document
let unanswerable = new Set();
let queue = Promise.resolve();
let pending = [];
let onChange = () => {};

/** Changes that the server did not keep, each with its `error`. */
export let failed = [];

/** As the server keys labels: by Python's idea of white space. */
export const queryKey = (query) =>
  query
    .split(/[\p{White_Space}\x1c-\x1f]+/u)
    .filter(Boolean)
    .join(" ");

export function watchLabels(listener) {
  onChange = listener;
  addEventListener("beforeunload", (event) => {
    if (pending.length) event.preventDefault();
  });
}

/** Waits for changes on their way, so that the answer has them. */
export function loadLabels() {
  return inTurn(async () => {
    const kept = await get("labels");
    grades = new Map(
      Object.entries(kept.grades).map(([q, own]) => [q, new Map(Object.entries(own))]),
    );
    unanswerable = new Set(kept.unanswerable);
    onChange();
  });
}

export const labelledQueries = () => [...grades.keys()];

/** A document's grade or null; with a null id, whether the query is unanswerable. */
export function labelOf(query, id) {
  const key = queryKey(query);
  const change = pending.findLast((each) => each.query === key && each.id === id);
  if (change) return { value: change.value, isSaving: true };
  const value = id === null ? unanswerable.has(key) : (grades.get(key)?.get(id) ?? null);
  return { value, isSaving: false };
}

/** Says whether it was kept. */
export function saveLabel(query, id, value) {
  const change = { query: queryKey(query), id, value };
  const isOther = (each) => each.query !== change.query || each.id !== id;
  pending.push(change);
  onChange();
  return inTurn(async () => {
    const error = await send(change).catch((refusal) => refusal);
    failed = [...failed.filter(isOther), ...(error ? [{ ...change, error }] : [])];
    pending = pending.filter((each) => each !== change);
    onChange();
    return !error;
  });
}

export function forgetFailures() {
  failed = [];
  onChange();
}

/** One request at a time: two quick keystrokes on one hit must arrive in order. */
function inTurn(task) {
  const done = queue.then(task);
  queue = done.catch(() => {});
  return done;
}

async function send({ query, id, value }) {
  if (id === null) {
    await post("labels/unanswerable", { query, unanswerable: value });
    unanswerable[value ? "add" : "delete"](query);
    return;
  }
  await post("labels", { query, id, grade: value });
  const own = grades.get(query) ?? new Map();
  if (value === null) own.delete(id);
  else own.set(id, value);
  if (own.size) grades.set(query, own);
  else grades.delete(query);
  if (value) unanswerable.delete(query);
}
