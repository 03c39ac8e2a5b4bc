// The browser's history. Each entry keeps the spot that the reader had reached in it.

const TOP = { scroll: 0, hit: null };
let onMove;
let spotNow;
let waiting = null; // the moves that were asked for while a step back is under way

/**
 * `listener` is called after each move, with the spot to return to if the entry has been seen
 * before. `spotOnScreen` gives the present spot.
 */
export function watchHistory(listener, spotOnScreen) {
  [onMove, spotNow] = [listener, spotOnScreen];
  // The browser would scroll before the hits have come.
  history.scrollRestoration = "manual";
  addEventListener("scrollend", keepSpot);
  addEventListener("focusin", keepSpot);
  addEventListener("popstate", () => {
    const moves = waiting ?? [];
    waiting = null;
    onMove(history.state?.spot ?? TOP);
    moves.forEach((move) => move());
  });
}

/** What `push` was told about the present entry, and its `spot`. */
export const entry = () => history.state ?? {};

export function push(hash, facts) {
  keepSpot();
  history.pushState(facts, "", hash);
  onMove(facts.spot);
}

export function replace(hash, facts) {
  history.replaceState(facts, "", hash);
  onMove();
}

export function stepBack() {
  waiting = [];
  history.back();
}

/** A step back takes a moment, and would undo a move that was made meanwhile. */
export function whenSettled(move) {
  if (waiting) waiting.push(move);
  else move();
}

export function keepSpot() {
  const spot = !waiting && spotNow();
  // Browsers limit how often an entry may be rewritten.
  if (spot && JSON.stringify(spot) !== JSON.stringify(entry().spot)) {
    history.replaceState({ ...entry(), spot }, "");
  }
}
