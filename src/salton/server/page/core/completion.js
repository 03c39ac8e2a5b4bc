// Whether the query's last word is unfinished, and how it might end.

import { post } from "./api.js";
import { watchCommits } from "./commits.js";
import { info, modeIn, namedMode } from "./corpus.js";
import { filterOf } from "./filter.js";

// More are asked for than are shown, since a whole word can be rarer than its longer kin.
const MOST_ASKED = 50;
const WORDS = /[\p{L}\p{M}\p{N}_]+/gu;
const ENDS_IN_WORD = /[\p{L}\p{M}\p{N}_]$/u;
const FINISHED = { suggestions: [], options: {}, unfinished: null };
let last = {};

watchCommits(() => (last = {}));

/**
 * Gives `suggestions`, the `options` to search with, and the `unfinished` word or null.
 * A whole word is searched for without `prefix`, so its hits are those that Evaluate scores.
 */
export function completionOf(state) {
  const isSearch = state.view === "search";
  const isLiteral = state.typed || (isSearch && modeIn(state) === "boolean");
  if (isLiteral || state.like || !ENDS_IN_WORD.test(state.q)) return Promise.resolve(FINISHED);
  const typos = !isSearch || namedMode(state) === null;
  const body = { text: state.q, k: MOST_ASKED, typos, ...filterOf(state) };
  const key = JSON.stringify(body);
  if (key !== last.key) last = { key, completion: complete(body) };
  return last.completion;
}

async function complete(body) {
  let suggestions;
  try {
    ({ suggestions } = await post("suggest", body));
  } catch {
    // The search meets the same fault, and reports it.
    last = {};
    return FINISHED;
  }
  const words = wordsIn(body.text);
  const word = words.at(-1);
  const ends = suggestions.map((text) => wordsIn(text).at(-1) ?? "");
  const others = suggestions.filter((_, at) => ends[at] !== word);
  // No stop word is ever suggested. One counts as whole, unless nothing else could match.
  const isStop = (each) => info.analyzer.stop_words.includes(each);
  const isWhole = ends.includes(word) || (isStop(word) && !words.every(isStop));
  if (isWhole || !ends.length) return { ...FINISHED, suggestions: others };
  const unfinished = ends.some((end) => end.startsWith(word)) ? word : null;
  return { suggestions: others, options: { prefix: true }, unfinished };
}

const wordsIn = (text) => text.toLowerCase().match(WORDS) ?? [];
