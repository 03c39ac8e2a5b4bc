// Text with spans marked. The server counts code points, where JavaScript counts UTF-16 units.

import { info } from "./corpus.js";
import { el } from "./dom.js";

const WORDS = /[\p{L}\p{M}\p{N}_]+/gu;

/** Something with a `length` and a `slice`, both in code points. */
export function codePoints(text) {
  if (!/[\ud800-\udfff]/.test(text)) return text;
  const points = [...text];
  return { length: points.length, slice: (start, end) => points.slice(start, end).join("") };
}

/** The stretch from `start` to `end` as nodes. `spans` are in order, and may reach outside it. */
export function marked(points, spans, start = 0, end = points.length) {
  const nodes = [];
  let at = start;
  for (const span of spans) {
    const [first, last] = [Math.max(span[0], at), Math.min(span[1], end)];
    if (first >= last) continue;
    // Chinese is matched a character at a time, and a word should read as one mark.
    if (first === at && nodes.length) nodes.at(-1).append(points.slice(first, last));
    else nodes.push(points.slice(at, first), el("mark", {}, points.slice(first, last)));
    at = last;
  }
  return [...nodes, points.slice(at, end)];
}

/** The server marks the text alone. A title gets the words that it marked, and the query's own. */
export function markedTitle(title, { snippet, highlights }, query) {
  const points = codePoints(snippet);
  const matched = highlights.matches.map((span) => points.slice(...span));
  const wanted = new Set([query, ...matched].join(" ").toLowerCase().match(WORDS));
  const isWanted = (word) => wanted.has(word) && !info.analyzer.stop_words.includes(word);
  const words = [...title.matchAll(WORDS)].filter(([word]) => isWanted(word.toLowerCase()));
  return marked(
    title,
    words.map(({ 0: word, index }) => [index, index + word.length]),
  );
}

export function snippetOf({ snippet, highlights, text, title }) {
  const points = codePoints(snippet);
  // A section's text starts with its heading, which is shown as the title already.
  const heading = highlights.start === 0 && snippet.match(/^#+ +(.+)\n\s*(?=\S)/);
  const start = heading && heading[1].trim() === title ? codePoints(heading[0]).length : 0;
  const isLast = text.trimEnd().endsWith(snippet.trimEnd());
  const nodes = marked(points, highlights.matches, start);
  return [highlights.start > 0 && "… ", nodes, !isLast && " …"];
}
