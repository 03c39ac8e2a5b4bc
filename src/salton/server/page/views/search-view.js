// One list of hits: for a query, for a document, or for neither.

import { post } from "../core/api.js";
import { checkCommit } from "../core/commits.js";
import { completionOf } from "../core/completion.js";
import {
  isCalibrated,
  isReranked,
  MODES,
  modeIn,
  namedMode,
  settings,
  usesVectors,
} from "../core/corpus.js";
import { checksumOf } from "../core/checksum.js";
import { el } from "../core/dom.js";
import { checkWhere, scopeOf } from "../core/filter.js";
import { counted, fixed, quoted, sentence, whole } from "../core/format.js";
import { hitList } from "./hits.js";
import { unanswerableButton } from "./judging.js";
import { correctionOf, message, notesOf, prefixNote } from "./messages.js";
import { titleOf } from "../core/place.js";
import { sortName } from "./sorting.js";
import { go, link, linkToOrigin } from "../core/state.js";
import { welcome } from "./welcome.js";

const PAGE = 10;
const THINNED = 50;

export async function searchView(state, signal) {
  const query = state.like || !state.q.trim() ? undefined : state.q;
  const isListing = !state.like && query === undefined;
  const isBrowsing = state.browse || state.sort || state.where || state.facets.length;
  if (isListing && !isBrowsing) return welcome();
  await checkWhere(state.where, signal);
  const { options, unfinished } = await completionOf(state);
  const asked = isListing ? { sort: state.sort || "id" } : searchFor(state, options);
  const [page, source] = state.like
    ? await similarPage(state, signal)
    : [await pageOf(state, asked, signal)];
  if (!page) return changedSource(source, state);
  const found = { ...page, query, isListing };
  const notes = query === undefined ? [] : [...unusedOptions(state), ...noMatch(found)];
  return [
    source !== undefined && likeHeading(source, state),
    correctionOf(found.results),
    unfinished !== null && prefixNote(unfinished),
    found.hits.length
      ? [summary(found), notesOf([...notes, ...found.results.notes]), hitList(found)]
      : nothing(found, state),
    found.hits.length > 0 && pager(state.page, found.hasMore),
  ];
}

function searchFor(state, options) {
  const order = state.sort
    ? { sort: state.sort }
    : { rerank: isReranked(state), abstain: state.abstain && isCalibrated(state) };
  return { query: state.q, mode: namedMode(state), mark_text: true, ...options, ...order };
}

/** The source is read last, so a commit that gave its id to another text cannot pass unseen. */
async function similarPage(state, signal) {
  const [page] = await Promise.allSettled([pageOf(state, { id: state.like }, signal)]);
  const [source] = (await post("documents/get", { ids: [state.like] }, signal)).documents;
  if (!source || (state.seen && Number(state.seen) !== checksumOf(source))) {
    checkCommit();
    return [null, source];
  }
  if (page.reason) throw page.reason;
  return [page.value, source];
}

async function pageOf(state, asked, signal) {
  const offset = (state.page - 1) * PAGE;
  // Abstaining thins whatever is asked for, so those pages are cut from one list. Otherwise, one
  // hit more than a page says whether there is another.
  const paging = asked.abstain ? { offset: 0, k: THINNED } : { offset, k: PAGE + 1 };
  const path = state.like ? "similar" : "search";
  const body = { ...asked, ...scopeOf(state), ...paging, highlight: true };
  const results = await post(path, body, signal);
  const rest = results.hits.slice(offset - paging.offset);
  return {
    path,
    body,
    results,
    hits: rest.slice(0, PAGE),
    first: offset + 1,
    hasMore: rest.length > PAGE,
  };
}

/** Options that are ticked, but that this search cannot use. */
function unusedOptions(state) {
  const mode = MODES[modeIn(state)].name + (isReranked(state) ? " reranked" : "");
  const cause = state.sort ? "the hits are sorted" : `${mode} is not calibrated`;
  return [
    state.abstain &&
      (state.sort || !isCalibrated(state)) &&
      `The option “Good matches only” has no effect, since ${cause}`,
    state.rerank && settings.rerank && state.sort && `Reranking has no effect, since ${cause}`,
  ].filter(Boolean);
}

/** Meaning always finds something, however little a document has to do with the query. */
function noMatch({ results, hits }) {
  const isMatch = ({ highlights }) => highlights.matches.length || highlights.fields.length;
  if (!usesVectors(results.mode) || hits.some(isMatch)) return [];
  return ["No word of the query is in these hits. They are only the nearest by meaning"];
}

function backLink(state) {
  const back = state.q.trim() ? `Back to ${quoted(state.q)}` : "Back to search";
  return el("a.quiet", { href: linkToOrigin() }, `← ${back}`);
}

function changedSource(source, state) {
  const present = source && link({ seen: checksumOf(source) });
  return message(
    source ? "That document has changed" : "No such document",
    source
      ? el("p", {}, "Its id now belongs to other text than you chose.")
      : el("p", {}, `The index has no document with the id ${state.like}.`),
    el(
      "div.cures",
      {},
      source && el("a.button", { href: present }, `More like ${quoted(titleOf(source))}`),
      backLink(state),
    ),
  );
}

function likeHeading(source, state) {
  // The source is not among the hits, so the reader fetches it by an id that may have moved on.
  const onclick = async (event) => {
    event.preventDefault();
    const answer = await post("documents/get", { ids: [source.id] }).catch(() => null);
    const present = answer?.documents[0];
    if (present && checksumOf(present) !== checksumOf(source)) checkCommit();
    else go({ doc: source.id });
  };
  return el(
    "div.like",
    {},
    backLink(state),
    el(
      "h2",
      {},
      "More like ",
      el("a", { href: link({ doc: source.id }), onclick }, el("bdi", {}, titleOf(source))),
    ),
  );
}

function summary({ body, results, hits, first, hasMore, query, isListing }) {
  const noun = isListing ? "document" : "hit";
  const last = first + hits.length - 1;
  const total = results.total === null ? "" : ` of ${whole(results.total)}`;
  const range = `${isListing ? "Documents" : "Hits"} ${whole(first)}–${whole(last)}${total}`;
  const [least, most] = results.score_range;
  const scale = most === 1 ? ` (${fixed(least, 0)} to 1)` : "";
  let order = isListing ? null : results.score_name + scale;
  if (body.sort && body.sort !== "id") order = sortName(body.sort);
  return el(
    "div.summary",
    {},
    el(
      "h2",
      {},
      first === 1 && !hasMore ? counted(hits.length, noun) : range,
      query !== undefined && [" for ", el("bdi", {}, quoted(query))],
      order !== null && el("span", {}, `, by ${order}`),
    ),
    query !== undefined && unanswerableButton(query),
  );
}

function nothing({ results, query }, state) {
  const cure = (changes, text) => el("a.button", { href: link(changes) }, text);
  if (state.page > 1) return message("There are no more hits", cure({}, "Go to the first page"));
  const isFiltered = state.where !== "" || state.facets.length > 0;
  return message(
    results.abstained ? "No good match" : "No hits",
    el("p", {}, sentence(results.reason.replace(/^no good match: /, ""))),
    notesOf(results.notes),
    el(
      "div.cures",
      {},
      results.abstained && cure({ abstain: false }, "Show the nearest anyway"),
      isFiltered && cure({ where: "", facets: [] }, "Remove the filters"),
      query !== undefined && unanswerableButton(query),
    ),
  );
}

function pager(page, hasMore) {
  const step = (to, key, rel, text) =>
    el("a.button", { href: link({ page: to }), rel, "aria-keyshortcuts": key }, text);
  return (
    (page > 1 || hasMore) &&
    el(
      "nav.pager",
      { "aria-label": "Pages" },
      page > 1 && step(page - 1, "p", "prev", "Previous"),
      el("span", {}, `Page ${whole(page)}`),
      hasMore && step(page + 1, "n", "next", "Next"),
    )
  );
}
