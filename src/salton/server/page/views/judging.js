// The buttons that label. Each holds the query that its hit was found by, whatever is typed since.

import { checksumOf } from "../core/checksum.js";
import { announce, byId, el, fill } from "../core/dom.js";
import { counted, quoted, sentence } from "../core/format.js";
import { labelListButton, paintLabelList } from "./label-list.js";
import {
  failed,
  forget,
  queryKey,
  refreshLabels,
  saveLabel,
  stateOf,
  watchLabels,
} from "../core/labels.js";

const REFRESH_MS = 5000;
const painters = new WeakMap();
const deciders = new WeakMap();
const drawnQueries = new Set();
let shownFailure;

export function startJudging() {
  watchLabels(() => {
    document.querySelectorAll(".judging").forEach((group) => painters.get(group)());
    paintLabelList();
    showFailures();
  });
  // Others may label the same query while it is on screen.
  const refresh = () => {
    const group = document.querySelector(".judging");
    if (group && !document.hidden) refreshLabels(group.dataset.query);
  };
  document.addEventListener("visibilitychange", refresh);
  setInterval(refresh, REFRESH_MS);
}

/** With the `hit`, a label is refused once the id names other text than the hit has. */
export function gradeButtons(query, id, hit) {
  return buttons({ query: queryKey(query), id }, hit, null, [
    { kind: "yes", key: "r", text: "Relevant", value: 1, isOn: (grade) => grade > 0 },
    { kind: "no", key: "x", text: "Not relevant", value: 0, isOn: (grade) => grade === 0 },
  ]);
}

/** The controls for a query as a whole: its mark, and the list of its labels. */
export function unanswerableButton(query) {
  const group = buttons({ query: queryKey(query), id: null }, undefined, false, [
    { kind: "none", key: "u", text: "Mark unanswerable", value: true, isOn: Boolean },
  ]);
  group.append(labelListButton(queryKey(query)));
  return group;
}

/** Returns a function that saves what a press means now, whatever others label meanwhile. */
export const decisionOf = (button) => deciders.get(button)();

function buttons(label, hit, withdrawn, choices) {
  const status = el("span.saved");
  const group = el("div.judging", { "data-query": label.query }, status);
  const pairs = choices.map((choice) => {
    const decide = () => {
      const expected = stateOf(label).value;
      const isOn = choice.isOn(expected);
      const value = isOn ? withdrawn : choice.value;
      return async () => {
        if (await saveLabel({ ...label, value, expected, seen: hit && checksumOf(hit) })) {
          announce(`${isOn ? "Withdrawn" : "Saved"}: ${choice.text}, ${label.id ?? "query"}`);
        }
      };
    };
    const onclick = ({ detail: clicks }) => {
      // The second click of a double click would withdraw what the first saved.
      if (clicks < 2) decide()();
    };
    const title = `${choice.text} (${choice.key}), for the query ${quoted(label.query)}`;
    const attributes = { "aria-keyshortcuts": choice.key, title, onclick };
    const button = el(`button.quiet.${choice.kind}`, attributes, el("span", {}, choice.text));
    deciders.set(button, decide);
    group.append(button);
    return [choice, button];
  });
  const paint = () => {
    const { value, isSaving, hasFailed } = stateOf(label);
    for (const [choice, button] of pairs) button.setAttribute("aria-pressed", choice.isOn(value));
    const settled = hasFailed ? "Not saved" : value === withdrawn ? "" : "Saved";
    status.textContent = isSaving ? "Saving…" : settled;
    status.classList.toggle("failed", hasFailed);
  };
  painters.set(group, paint);
  paint();
  refreshOnce(label.query);
  return group;
}

/** All the buttons of one drawing share a request. */
function refreshOnce(query) {
  if (drawnQueries.has(query)) return;
  drawnQueries.add(query);
  queueMicrotask(() => {
    drawnQueries.delete(query);
    refreshLabels(query);
  });
}

/** In a banner too, since the hit may have left the screen by the time its label fails. */
function showFailures() {
  const last = failed.at(-1);
  const key = last && `${failed.length} ${last.query} ${last.error.message}`;
  if (key === shownFailure) return;
  shownFailure = key;
  // What the server has refused, it would refuse again.
  const repeatable = () => failed.filter(({ error }) => error.kind !== "refused");
  const retry = () => repeatable().forEach(saveLabel);
  const lost = `${counted(failed.length, "label")} not saved. `;
  fill(
    byId("unsaved"),
    last !== undefined && [
      el("p", {}, el("strong", {}, lost), sentence(last.error.message)),
      repeatable().length > 0 &&
        el("button", { onclick: retry, "data-name": "retry" }, "Try again"),
      el("button.quiet", { onclick: () => forget(failed) }, "Dismiss"),
    ],
  );
}
