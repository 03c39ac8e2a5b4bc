// The choice of a field to sort by.

import { info } from "../core/corpus.js";
import { el } from "../core/dom.js";
import { go, state } from "../core/state.js";

const DIRECTIONS = [
  [/^(date|datetime|utc|time)$/, "oldest first", "newest first"],
  [/^string$/, "A to Z", "Z to A"],
  [/^(integer|float|decimal|duration|boolean)$/, "lowest first", "highest first"],
];

export const sortedField = (sort) => sort.replace(/^[+-]/, "");

export function sortName(sort) {
  const field = sortedField(sort);
  const words = directionsOf(field);
  return words ? `${field}, ${words[sort.startsWith("-") ? 1 : 0]}` : sort;
}

export function sortChoice() {
  const fields = [...Object.keys(info.fields).filter((name) => !/^[_+-]/.test(name)), "title"];
  const offered = fields.filter(directionsOf).flatMap((field) => [field, `-${field}`]);
  const options = [...new Set(["", ...offered, state.sort])].map((value) =>
    el("option", { value, selected: value === state.sort }, value ? sortName(value) : "best match"),
  );
  const attributes = {
    "data-name": "sort",
    onchange: ({ target }) => go({ sort: target.value }),
    // Letters pick an option here, and must not run as commands too.
    onkeydown: (event) => event.stopPropagation(),
  };
  return el("label.option.sort", {}, "Sort by", el("select", attributes, options));
}

/** Lists, dicts and bytes have no order, and so no directions. */
function directionsOf(field) {
  const kinds = new Map(Object.entries({ ...info.fields, title: ["string"] })).get(field) ?? [];
  return DIRECTIONS.find(([pattern]) => kinds.some((kind) => pattern.test(kind)))?.slice(1);
}
