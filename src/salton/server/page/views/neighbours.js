// The text before and after a section, from the other sections of its file.

import { latestOnly, post } from "../core/api.js";
import { documentText } from "./document-text.js";
import { el, fill } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { placeIn } from "../core/place.js";

const FIRST_CHARACTERS = 4000;
const MAX_CHARACTERS = 512_000;
const WORDS = { before: "earlier", after: "later" };
const CHANGED = "This section has changed in the index. Open it again to read around it.";

/** Puts a way to read on at each end of `text`, which shows the document `found`. */
export function withNeighbours(found, text) {
  const { id, location } = found;
  if (!location || location.row || !/#\d+$/.test(id)) return text;
  const sides = { before: el("div"), after: el("div") };
  const nextSignal = latestOnly();
  let room = { before: 0, after: 0 };

  // Both sides come anew in each answer, so that all the text on show is of one commit.
  async function readOn(side) {
    const signal = nextSignal();
    const wanted = { ...room, [side]: 2 * room[side] || FIRST_CHARACTERS };
    try {
      const { passages } = await post("around", { id, ...wanted }, signal);
      const at = passages.findIndex((passage) => passage.id === id);
      if (!isSame(passages[at], found)) return complain(side, CHANGED);
      room = wanted;
      const { top } = text.getBoundingClientRect();
      draw("before", passages.slice(0, at));
      draw("after", passages.slice(at + 1));
      const scroller = text.closest(".reading");
      if (!scroller) return; // Another document was opened meanwhile.
      // What was being read stays in view, and moves aside for the first of the new text.
      const step = (side === "before" ? -1 : 1) * (scroller.clientHeight / 3);
      scroller.scrollTop += text.getBoundingClientRect().top - top + step;
      scroller.focus();
    } catch (error) {
      if (!signal.aborted) complain(side, sentence(error.message));
    }
  }

  function draw(side, passages) {
    const size = passages.reduce((sum, { start, end }) => sum + end - start, 0);
    // The server cuts between words, so even a side that goes on falls a little short.
    const isEnd = size < room[side] / 2 || (side === "before" && id.endsWith("#1"));
    const onclick = () => readOn(side);
    const offer = isEnd
      ? `No ${WORDS[side]} text.`
      : room[side] >= MAX_CHARACTERS
        ? "Open the file to read further."
        : el("button", { onclick }, `Show ${WORDS[side]} text`);
    const further = el("p.further", {}, offer, " ", el("span", { role: "alert" }));
    const sections = passages.map(neighbour);
    fill(sides[side], side === "before" ? [further, sections] : [sections, further]);
  }

  const complain = (side, words) => fill(sides[side].querySelector("[role=alert]"), words);

  draw("before", []);
  draw("after", []);
  return [sides.before, text, sides.after];
}

/** A section's id shifts when its file is edited, so only its text and its file identify it. */
const isSame = (passage, { text, location }) =>
  passage.text.trim() === text.trim() && passage.location?.path === location.path;

const neighbour = (passage) =>
  el("section.neighbour", {}, el("p", {}, placeIn(passage.location)), documentText(passage));
