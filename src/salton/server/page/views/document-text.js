// A document's text: prose flows to the reader's width, and code keeps its columns.

import { blocksOf } from "../core/blocks.js";
import { el } from "../core/dom.js";
import { codePoints, marked } from "../core/marking.js";

/** `matches` are spans of the text, in order, and `passage` is one more. */
export function documentText({ text, location }, matches = [], passage = [0, 0]) {
  const points = codePoints(text);
  let [end, next] = [0, 0];
  const blocks = blocksOf(text, location?.path).map((block) => {
    const [start, first] = [end, next];
    end += codePoints(block.text).length;
    while (matches[next]?.[0] < end) next++;
    const own = matches.slice(first, next);
    const [from, to] = passage.map((at) => Math.min(Math.max(at, start), end));
    const nodes = points.slice(from, to).trim()
      ? [
          marked(points, own, start, from),
          el("mark.passage", {}, marked(points, own, from, to)),
          marked(points, own, to, end),
        ]
      : marked(points, own, start, end);
    // Code scrolls sideways, which the keyboard must be able to do too.
    const attributes = block.kind === "code" ? { tabindex: 0, dir: "ltr" } : {};
    return el(`div.${block.kind}`, attributes, nodes);
  });
  return el("div.text", { dir: "auto" }, blocks);
}
