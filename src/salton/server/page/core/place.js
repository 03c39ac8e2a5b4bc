// What a document is called, and where it came from.

import { shortPath } from "./corpus.js";
import { shortened } from "./format.js";

const PARTS = ["page", "sheet", "slide", "chapter", "cell", "message"];

export const titleOf = ({ id, title }) => shortened(title.trim() || id, 200);

export function placeIn(location, spell = shortPath) {
  const { line, row } = location;
  const parts = PARTS.filter((part) => location[part]).map((part) => `${part} ${location[part]}`);
  const path = spell(location.path) + (line && line !== row && !parts.length ? `:${line}` : "");
  return [path, ...parts, ...(row ? [`row ${row}`] : [])].join(", ");
}

/** The headings above a section's own. */
export function trailOf({ title, location }) {
  const headings = location?.headings ?? [];
  return (headings.at(-1) === title ? headings.slice(0, -1) : headings).join(" › ");
}
