// All the labels of one query, also those whose documents are no longer among its hits.

import { post } from "../core/api.js";
import { checksumOf } from "../core/checksum.js";
import { announce, el, fill } from "../core/dom.js";
import { quoted, sentence } from "../core/format.js";
import { failed, labelsOf, refreshLabels, saveLabel, stateOf } from "../core/labels.js";
import { titleOf } from "../core/place.js";
import { isSameLabel } from "../core/unsaved.js";

let paintOpenList = null;

export const paintLabelList = () => paintOpenList?.();

export const labelListButton = (query) =>
  el("button.quiet", { "aria-haspopup": "dialog", onclick: () => openList(query) }, "Labels");

async function openList(query) {
  const body = el("div", {}, el("p", {}, "Fetching them…"));
  const dialog = el(
    "dialog.label-list",
    { "aria-label": "Labels" },
    el(
      "header",
      {},
      el("h2", {}, "Labels for ", el("bdi", {}, quoted(query))),
      el("button.quiet", { onclick: () => dialog.close() }, "Close"),
    ),
    body,
  );
  dialog.addEventListener("close", () => {
    paintOpenList = null;
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  try {
    const rows = await rowsOf(query);
    const items = rows.map((each) => each.item);
    fill(body, items.length ? el("ul", {}, items) : el("p", {}, "No document is labelled yet."));
    if (dialog.open) paintOpenList = () => rows.forEach((each) => each.paint());
    paintLabelList();
  } catch (error) {
    fill(body, el("p.failed", { role: "alert" }, sentence(error.message)));
  }
}

async function rowsOf(query) {
  await refreshLabels(query);
  const { grades, stale } = labelsOf(query);
  const ids = [...grades.keys()];
  const { documents } = await post("documents/get", { ids });
  return [
    ...ids.map((id, at) => row({ query, id }, documents[at])),
    ...[...stale.keys()].map((id) => row({ query, id, stale: true }, null)),
  ];
}

/** A row stays once its label is withdrawn, so that no other button slides under the pointer. */
function row(label, source) {
  const onclick = async () => {
    const expected = stateOf(label).value;
    if (expected === null) return;
    const seen = source ? checksumOf(source) : undefined;
    if (await saveLabel({ ...label, value: null, expected, seen })) {
      announce(`Withdrawn: ${label.id}`);
    }
  };
  const status = el("span");
  const button = el("button", { onclick }, "Withdraw");
  const absence = label.stale ? "Stale: its text is gone" : "The document is deleted";
  const name = el(
    "p",
    {},
    el("bdi", {}, source ? titleOf(source) : label.id),
    el("small", {}, source ? label.id : absence),
  );
  const paint = () => {
    const { value, isSaving } = stateOf(label);
    // The banner of failures lies behind this dialog.
    const failure = !isSaving && failed.find((each) => isSameLabel(each, label));
    const settled = failure ? `Not saved. ${sentence(failure.error.message)}` : gradeName(value);
    status.textContent = isSaving ? "Saving…" : settled;
    status.classList.toggle("failed", Boolean(failure));
    button.setAttribute("aria-disabled", value === null);
  };
  return { item: el("li", {}, name, status, button), paint };
}

function gradeName(grade) {
  if (grade === null) return "Withdrawn";
  return ["Not relevant", "Relevant"][grade] ?? `Relevant, grade ${grade}`;
}
