// Several modes side by side, on one query.

import { post } from "../core/api.js";
import { columnCues } from "./column-cue.js";
import { optionsOf, systemName, systemsIn } from "../core/corpus.js";
import { el } from "../core/dom.js";
import { checkWhere, scopeOf } from "../core/filter.js";
import { counted, quoted, sentence, whole } from "../core/format.js";
import { hitList } from "./hits.js";
import { unanswerableButton } from "./judging.js";
import { errorMessage, notesOf } from "./messages.js";
import { welcome } from "./welcome.js";

const DEPTH = 10;

export async function compareView(state, signal) {
  if (!state.q.trim()) return welcome();
  await checkWhere(state.where, signal);
  const lists = await Promise.all(systemsIn(state).map((system) => listOf(system, state, signal)));
  const answered = lists.filter((list) => list.results);
  const votes = new Map();
  for (const { id } of answered.flatMap((list) => list.hits))
    votes.set(id, (votes.get(id) ?? 0) + 1);
  const shared = [...votes.values()].filter((count) => count === answered.length).length;
  const remarkOn = ({ id }) =>
    answered.length > 1 && votes.get(id) === 1 && el("span.only", {}, "only here");
  const notes = [...new Set(answered.flatMap((list) => list.results.notes))];
  const heading = [
    `${counted(votes.size, "document")} for `,
    el("bdi", {}, quoted(state.q)),
    answered.length > 1 &&
      el("span", {}, `, ${whole(shared)} of them in every mode’s best ${DEPTH}`),
  ];
  const columns = el(
    "div.columns",
    { onmouseover: markTwins, onmouseleave: markTwins, onfocusin: markTwins },
    lists.map((list) => column(list, remarkOn)),
  );
  return [
    el("div.summary", {}, el("h2", {}, heading), columnCues(columns), unanswerableButton(state.q)),
    notesOf(notes),
    columns,
  ];
}

/**
 * A query that one mode refuses, as Boolean may, still has the others' hits. Words are neither
 * completed nor corrected, because these have to be the hits that Evaluate measures.
 */
async function listOf(system, state, signal) {
  const body = { query: state.q, ...optionsOf(system), ...scopeOf(state), k: DEPTH };
  try {
    const results = await post("search", { ...body, highlight: true, mark_text: true }, signal);
    return { system, path: "search", body, results, hits: results.hits, first: 1, query: state.q };
  } catch (error) {
    if (error.kind !== "refused") throw error;
    return { system, error };
  }
}

function column(list, remarkOn) {
  const name = systemName(list.system);
  let body;
  if (list.error) body = errorMessage(list.error);
  else if (list.hits.length) body = hitList(list, remarkOn);
  else body = el("p.reason", {}, sentence(list.results.reason));
  return el("section.column", { "aria-label": name }, el("h2", {}, name), body);
}

function markTwins({ currentTarget, target }) {
  const id = target.closest(".hit")?.dataset.id;
  for (const card of currentTarget.querySelectorAll(".hit")) {
    card.classList.toggle("twin", card.dataset.id === id);
  }
}
