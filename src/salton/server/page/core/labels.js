// The index's labels, and the changes that are on their way to it.
//
// A label is named by its `query`, its `id` and whether it is `stale`; a null id names the query's
// mark as unanswerable. A change adds the new `value`, the `expected` one that it replaces, and the
// checksum of the text that was `seen`.

import { get, post } from "./api.js";
import { dropUnsaved, isSameLabel, keepUnsaved, recallUnsaved } from "./unsaved.js";

const INTERRUPTED = { kind: "unreachable", message: "the page was left before an answer came" };

const known = new Map(); // by the query as it was typed
let labelled = [];
let queue = Promise.resolve();
let pending = [];
let writes = 0;
let onChange = () => {};

/** Changes that the server did not keep, each with its `error`. */
export let failed = [];

/** Evens out white space as the server does. The server alone knows which cases are alike. */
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
  failed = recallUnsaved().map((change) => ({ error: INTERRUPTED, ...change }));
  for (const query of new Set(failed.map((change) => change.query))) refreshLabels(query);
  onChange();
}

/** Waits for changes on their way, so that the answer has them. */
export function loadLabels() {
  return inTurn(async () => {
    const kept = await get("labels");
    labelled = Object.keys(kept.grades);
    for (const query of [...labelled, ...kept.unanswerable]) known.set(query, pick(kept, query));
    onChange();
  });
}

/** Fetches what others have labelled meanwhile. If that fails, the last known labels stay. */
export async function refreshLabels(query) {
  const key = queryKey(query);
  const writesBefore = writes;
  const kept = await post("labels/get", { query: key }).catch(() => null);
  // An answer that crossed a write may be older than it, and each write ends with its own refresh.
  if (!kept || writes !== writesBefore) return;
  const [spelling] = [...Object.keys({ ...kept.grades, ...kept.stale }), ...kept.unanswerable];
  known.set(key, pick(kept, spelling));
  // A write whose answer was lost may have been kept after all.
  const isKept = (each) => each.error.kind !== "refused" && keptValue(each) === each.value;
  forget(failed.filter((each) => each.query === key && isKept(each)));
}

export const labelledQueries = () => labelled;

/** A query's `grades` and `stale` grades by document, and whether it is `unanswerable`. */
export const labelsOf = (query) =>
  known.get(queryKey(query)) ?? { grades: new Map(), stale: new Map(), unanswerable: false };

/** The label's `value` as the page shows it, and how its last change fared. */
export function stateOf(label) {
  const change = pending.findLast((each) => isSameLabel(each, label));
  if (change) return { value: change.value, isSaving: true, hasFailed: false };
  const hasFailed = failed.some((each) => isSameLabel(each, label));
  return { value: keptValue(label), isSaving: false, hasFailed };
}

/** Says whether it was kept. */
export function saveLabel({ query, id, stale, value, expected, seen }) {
  const change = { query, id, stale, value, expected, seen };
  pending.push(change);
  keepUnsaved(change);
  onChange();
  return inTurn(async () => {
    const error = await send(change).catch((refusal) => refusal);
    writes++;
    settle(change, error);
    refreshLabels(query);
    return !error;
  });
}

export function forget(failures) {
  failures.forEach(dropUnsaved);
  failed = failed.filter((each) => !failures.includes(each));
  onChange();
}

function pick({ grades, stale = {}, unanswerable }, query) {
  const own = (all) => new Map(Object.hasOwn(all, query) ? Object.entries(all[query]) : []);
  return { grades: own(grades), stale: own(stale), unanswerable: unanswerable.includes(query) };
}

function keptValue({ query, id, stale }) {
  const own = labelsOf(query);
  return id === null ? own.unanswerable : ((stale ? own.stale : own.grades).get(id) ?? null);
}

/** One request at a time: two quick keystrokes on one hit must arrive in order. */
function inTurn(task) {
  const done = queue.then(task);
  queue = done.catch(() => {});
  return done;
}

async function send({ query, id, stale, value, expected, seen }) {
  if (id === null) {
    await post("labels/unanswerable", { query, unanswerable: value });
    known.set(query, { ...labelsOf(query), unanswerable: value });
    return;
  }
  const conditions = { expected: expected ?? "unlabelled", seen, stale };
  await post("labels", { query, id, grade: value, ...conditions });
  const own = labelsOf(query);
  if (value === null) (stale ? own.stale : own.grades).delete(id);
  else own.grades.set(id, value);
  if (value) own.unanswerable = false;
  known.set(query, own);
  if (own.grades.size && !labelled.includes(query)) labelled.push(query);
}

function settle(change, error) {
  pending = pending.filter((each) => each !== change);
  failed = failed.filter((each) => !isSameLabel(each, change));
  const next = pending.find((each) => isSameLabel(each, change));
  if (next) {
    // The next change of this label replaces the value that this one failed to.
    if (error) next.expected = change.expected;
  } else if (error) {
    failed.push({ ...change, error: { kind: error.kind, message: error.message } });
    keepUnsaved(failed.at(-1));
  } else dropUnsaved(change);
  onChange();
}
