// One list of hits: for a query, for a document, or for a filter alone.

import { post } from "../core/api.js";
import { EVERYTHING, isCalibrated, isReranked, namedMode } from "../core/corpus.js";
import { el } from "../core/dom.js";
import { checkWhere, scopeOf } from "../core/filter.js";
import { counted, fixed, quoted, sentence, whole } from "../core/format.js";
import { hitList } from "./hits.js";
import { unanswerableButton } from "./judging.js";
import { correctionOf, message, notesOf } from "./messages.js";
import { titleOf } from "../core/place.js";
import { link } from "../core/state.js";
import { welcome } from "./welcome.js";

const PAGE = 10;
const THINNED = 50;

export async function searchView(state, signal) {
  const query = state.like || !state.q.trim() ? undefined : state.q;
  const isListing = !state.like && query === undefined;
  if (isListing && !state.where && !state.facets.length) return welcome();
  await checkWhere(state.where, signal);
  const [page, source] = await Promise.all([
    pageOf(state, isListing, signal),
    state.like && post("documents/get", { ids: [state.like] }, signal),
  ]);
  const found = { ...page, query, isListing };
  return [
    source !== "" && likeHeading(source.documents[0], state),
    correctionOf(found.results),
    found.hits.length
      ? [summary(found), notesOf(found.results.notes), hitList(found)]
      : nothing(found, state),
    found.hits.length > 0 && pager(state.page, found.hasMore),
  ];
}

async function pageOf(state, isListing, signal) {
  const offset = (state.page - 1) * PAGE;
  const rerank = isReranked(state);
  const abstain = state.abstain && isCalibrated(state);
  let asked = { query: state.q, mode: namedMode(state), rerank, abstain };
  if (state.like) asked = { id: state.like };
  else if (isListing) asked = EVERYTHING;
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

function likeHeading(source, state) {
  const back = state.q.trim() ? `Back to ${quoted(state.q)}` : "Back to search";
  return el(
    "div.like",
    {},
    el("a.quiet", { href: link({ like: "" }) }, `← ${back}`),
    el(
      "h2",
      {},
      "More like ",
      el("a", { href: link({ doc: source.id }) }, el("bdi", {}, titleOf(source))),
    ),
  );
}

function summary({ results, hits, first, hasMore, query, isListing }) {
  const noun = isListing ? "document" : "hit";
  const last = first + hits.length - 1;
  const total = results.total === null ? "" : ` of ${whole(results.total)}`;
  const range = `${isListing ? "Documents" : "Hits"} ${whole(first)}–${whole(last)}${total}`;
  const [least, most] = results.score_range;
  const scale = most === 1 ? ` (${fixed(least, 0)} to 1)` : "";
  return el(
    "div.summary",
    {},
    el(
      "h2",
      {},
      first === 1 && !hasMore ? counted(hits.length, noun) : range,
      query !== undefined && [" for ", el("bdi", {}, quoted(query))],
      !isListing && el("span", {}, `, by ${results.score_name}${scale}`),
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
