// A list of hits.

import { post } from "../core/api.js";
import { checkCommit } from "../core/commits.js";
import { checksumOf } from "../core/checksum.js";
import { el, fill } from "../core/dom.js";
import { fieldValue, fixed, sentence, shortened } from "../core/format.js";
import { gradeButtons } from "./judging.js";
import { codePoints, marked, markedTitle, snippetOf } from "../core/marking.js";
import { placeIn, titleOf, trailOf } from "../core/place.js";
import { sortedField } from "./sorting.js";
import { link } from "../core/state.js";
import { whyOf } from "./why.js";

const MOST_FIELDS = 3;
const LONGEST_FIELD = 48;
const hitsByCard = new WeakMap();

export const hitOf = (card) => hitsByCard.get(card);

/**
 * `found` has the `path` and `body` that were sent, the `results`, and the `hits` to show, of which
 * the first has rank `first`. With a `query` they can be labelled; `isListing` hides their scores.
 */
export function hitList(found, remarkOn = () => null) {
  let explained;
  // Explanations cost more than the search, so they are fetched when the first is opened.
  const explain = async (shown) => {
    explained ??= await post(found.path, { ...found.body, explain: true });
    const hit = explained.hits.find(({ id }) => id === shown.id);
    if (hit && checksumOf(hit) === checksumOf(shown)) return hit.explanation;
    checkCommit();
    return null;
  };
  const cards = found.hits.map((hit, at) =>
    card(hit, found.first + at, found, explain, remarkOn(hit)),
  );
  return el("ol.hits", { start: found.first, role: "list" }, cards);
}

function card(hit, rank, { body, results, query, isListing }, explain, remark) {
  const why = el("div.why", { hidden: true });
  const opening = { href: link({ doc: hit.id }), "aria-keyshortcuts": "o" };
  const checksum = checksumOf(hit);
  const like = link({ view: "search", like: hit.id, seen: checksum });
  const similar = { href: like, "aria-keyshortcuts": "m" };
  const title = query && hit.title.trim() ? titleWithMatches(hit, query) : titleOf(hit);
  // A whole document as the query would mark nearly every word.
  const snippet = query ? hit : { ...hit, highlights: { ...hit.highlights, matches: [] } };
  const element = el(
    "li.hit",
    { tabindex: -1, "data-id": hit.id, "data-checksum": checksum },
    el("span.rank", {}, rank),
    el("h3", { dir: "auto" }, el("a.title", opening, title)),
    !isListing && scoreOf(hit, results, remark),
    el(
      "p.place",
      {},
      factsOf(hit, sortedField(body.sort ?? "")).map((fact) => [el("bdi", {}, fact), " "]),
    ),
    hit.snippet !== "" && el("p.snippet", { dir: "auto" }, snippetOf(snippet)),
    query !== undefined && matchedFields(hit),
    el(
      "div.actions",
      {},
      !isListing && whyButton(why, () => explain(hit), results.score_range),
      el("a.quiet", similar, "More like this"),
      query !== undefined && gradeButtons(query, hit.id, hit),
    ),
    why,
  );
  hitsByCard.set(element, hit);
  return element;
}

/** Only the server knows which words a prefix or a correction matched. */
function titleWithMatches(hit, query) {
  const title = titleOf(hit);
  const own = hit.highlights.fields.find(({ field, text }) => field === "title" && text === title);
  return own ? marked(codePoints(title), own.matches) : markedTitle(title, hit, query);
}

function scoreOf({ score, probability }, { score_name }, remark) {
  const figure = (name, text) => el("span", {}, `${name} `, el("b", {}, text), " ");
  return el(
    "p.score",
    {},
    figure(score_name, fixed(score, Math.abs(score) < 1 ? 3 : 2)),
    probability !== null && figure("probability", chance(probability)),
    remark,
  );
}

/** Rounding must not promise certainty. */
const chance = (p) => (p > 0.99 ? "> 0.99" : p < 0.01 ? "< 0.01" : fixed(p, 2));

const OWN_FIELDS = new Map([
  ["_file", "the file’s name"],
  ["_headings", "a heading above"],
]);

/** The title and the snippet show their own matches. Any other field's would go unseen. */
function matchedFields({ highlights }) {
  return highlights.fields
    .filter(({ field }) => field !== "title" && field !== "text")
    .slice(0, MOST_FIELDS)
    .map(({ field, text, matches }) =>
      el(
        "p.matched",
        {},
        el("span", {}, `Matched in ${OWN_FIELDS.get(field) ?? field}: `),
        el("bdi", {}, marked(codePoints(text), matches)),
      ),
    );
}

function factsOf(hit, sortedBy) {
  const { id, title, location, fields } = hit;
  const isNamedByFile = location && id.includes(location.path.split(/[\\/]/).at(-1));
  const values = Object.entries(fields)
    .filter(([, value]) => value !== null)
    .sort(([a], [b]) => (b === sortedBy) - (a === sortedBy))
    .map(([name, value]) => [name, fieldValue(value)])
    .filter(([, text]) => text && text.length <= LONGEST_FIELD)
    .slice(0, MOST_FIELDS)
    .map(([name, text]) => [el("span", {}, `${name} `), text]);
  return [
    title.trim() && !isNamedByFile && shortened(id, LONGEST_FIELD),
    location && placeIn(location),
    trailOf(hit),
    ...values,
  ].filter(Boolean);
}

function whyButton(panel, explain, range) {
  const onclick = async ({ currentTarget }) => {
    panel.hidden = !panel.hidden;
    currentTarget.setAttribute("aria-expanded", !panel.hidden);
    if (panel.hidden) return;
    fill(panel, el("p", {}, "Working it out…"));
    try {
      const explanation = await explain();
      const gone = "The index has changed since this hit was found.";
      fill(panel, explanation ? whyOf(explanation, range) : el("p", {}, gone));
    } catch (error) {
      fill(panel, el("p.failed", { role: "alert" }, sentence(error.message)));
    }
  };
  const attributes = { "aria-expanded": "false", "aria-keyshortcuts": "w", onclick };
  return el("button.quiet", attributes, "Why", el("span.spare", {}, " this result"));
}
