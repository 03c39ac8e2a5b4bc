// The `where` box, and the chips of the filters in use.

import { watchCommits } from "../core/commits.js";
import { info } from "../core/corpus.js";
import { byId, el, fill } from "../core/dom.js";
import { facetName, facetValue, forgetCounts, showFacets, toggleFacet } from "./facets.js";
import { shortened } from "../core/format.js";
import { pointerReleased } from "../core/pressing.js";
import { go, state } from "../core/state.js";

const MOST_FIELDS_NAMED = 12;
const input = byId("where");

export function startFilterPanel() {
  const apply = (changes) => {
    if (input.value.trim() !== state.where) go({ ...changes, where: input.value.trim() });
  };
  byId("where-form").addEventListener("submit", (event) => {
    event.preventDefault();
    apply();
  });
  // The click that took the focus away acts first, and a document that it opens stays open.
  input.addEventListener("change", async () => {
    await pointerReleased();
    apply({ doc: state.doc, page: 1 });
  });
  byId("show-filters").addEventListener("click", ({ currentTarget }) =>
    setOpen(currentTarget.getAttribute("aria-expanded") === "false"),
  );
  nameFields();
  watchCommits(() => {
    nameFields();
    forgetCounts();
    showFilterPanel(state);
  });
}

function nameFields() {
  const own = Object.keys(info.fields).filter((name) => name === "_file" || name[0] !== "_");
  const names = [...own.slice(0, MOST_FIELDS_NAMED), "title", "id"];
  fill(
    byId("where-help"),
    "A condition as in SQL, on ",
    names.map((name, at) => [at > 0 && ", ", el("code", {}, name)]),
    ".",
  );
}

export function showFilterPanel(before) {
  if (state.where !== before?.where) input.value = state.where;
  const isOffered = state.view !== "evaluate" && info.documents > 0;
  byId("filters").hidden = byId("show-filters").hidden = byId("chips").hidden = !isOffered;
  if (!isOffered) return;
  fill(
    byId("chips"),
    state.facets.map(([field, value]) =>
      chip(facetName(field), facetValue(field, value), () => toggleFacet(field, value)),
    ),
    state.where !== "" && chip("where", state.where, () => go({ where: "" })),
  );
  showFacets();
}

export function editFilter() {
  if (byId("filters").hidden) return;
  setOpen(true);
  input.focus();
}

function setOpen(isOpen) {
  byId("show-filters").setAttribute("aria-expanded", isOpen);
  byId("filters").classList.toggle("open", isOpen);
}

function chip(name, value, remove) {
  const onclick = () => {
    byId("view").focus({ preventScroll: true });
    remove();
  };
  const attributes = { "aria-label": `Remove the filter ${name} ${value}`, onclick };
  const parts = [el("span", {}, name), el("bdi", {}, shortened(value, 48)), el("span", {}, "×")];
  return el("li", {}, el("button", attributes, parts));
}
