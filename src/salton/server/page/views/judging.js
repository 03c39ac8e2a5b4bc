// The buttons that label. Each holds the query that its hit was found by, whatever is typed since.

import { announce, byId, el, fill } from "../core/dom.js";
import { counted, quoted, sentence } from "../core/format.js";
import {
  failed,
  forgetFailures,
  labelOf,
  loadLabels,
  queryKey,
  saveLabel,
  watchLabels,
} from "../core/labels.js";

const painters = new WeakMap();
let shownFailure;

export function startJudging() {
  watchLabels(() => {
    document.querySelectorAll(".judging").forEach((group) => painters.get(group)());
    showFailures();
  });
  // Another tab may have labelled meanwhile. If this fails, the last known labels stay.
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) loadLabels().catch(() => {});
  });
}

export function gradeButtons(query, id) {
  return buttons(query, id, null, [
    { kind: "yes", key: "r", text: "Relevant", value: 1, isOn: (grade) => grade > 0 },
    { kind: "no", key: "x", text: "Not relevant", value: 0, isOn: (grade) => grade === 0 },
  ]);
}

export function unanswerableButton(query) {
  return buttons(query, null, false, [
    { kind: "none", key: "u", text: "Mark unanswerable", value: true, isOn: Boolean },
  ]);
}

function buttons(query, id, withdrawn, choices) {
  const status = el("span.saved");
  const group = el("div.judging", {}, status);
  const pairs = choices.map((choice) => {
    const onclick = async () => {
      const isOn = choice.isOn(labelOf(query, id).value);
      if (await saveLabel(query, id, isOn ? withdrawn : choice.value)) {
        announce(`${isOn ? "Withdrawn" : "Saved"}: ${choice.text}, ${id ?? "query"}`);
      }
    };
    const title = `${choice.text} (${choice.key}), for the query ${quoted(query)}`;
    const attributes = { "aria-keyshortcuts": choice.key, title, onclick };
    const button = el(`button.quiet.${choice.kind}`, attributes, el("span", {}, choice.text));
    group.append(button);
    return [choice, button];
  });
  const paint = () => {
    const { value, isSaving } = labelOf(query, id);
    for (const [choice, button] of pairs) button.setAttribute("aria-pressed", choice.isOn(value));
    const hasFailed = failed.some((each) => each.id === id && each.query === queryKey(query));
    const settled = hasFailed ? "Not saved" : value === withdrawn ? "" : "Saved";
    status.textContent = isSaving ? "Saving…" : settled;
    status.classList.toggle("failed", hasFailed && !isSaving);
  };
  painters.set(group, paint);
  paint();
  return group;
}

/** In a banner too, since the hit may have left the screen by the time its label fails. */
function showFailures() {
  const last = failed.at(-1);
  const key = last && `${failed.length} ${last.query} ${last.error.message}`;
  if (key === shownFailure) return;
  shownFailure = key;
  const retry = () => failed.forEach(({ query, id, value }) => saveLabel(query, id, value));
  const lost = `${counted(failed.length, "label")} not saved. `;
  fill(
    byId("unsaved"),
    last !== undefined && [
      el("p", {}, el("strong", {}, lost), sentence(last.error.message)),
      el("button", { onclick: retry, "data-name": "retry" }, "Try again"),
      el("button.quiet", { onclick: forgetFailures }, "Dismiss"),
    ],
  );
}
