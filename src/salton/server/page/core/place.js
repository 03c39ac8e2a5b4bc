// What a document is called, and where it came from.

import { shortPath } from "./corpus.js";
import { shortened } from "./format.js";

export const titleOf = ({ id, title }) => shortened(title.trim() || id, 200);

export function placeIn({ path, page, line, row }, spell = shortPath) {
  if (page) return `${spell(path)}, page ${page}`;
  if (line) return `${spell(path)}:${line}`;
  return row ? `${spell(path)}, row ${row}` : spell(path);
}

/** The headings above a section's own. */
export function trailOf({ title, location }) {
  const headings = location?.headings ?? [];
  return (headings.at(-1) === title ? headings.slice(0, -1) : headings).join(" › ");
}
