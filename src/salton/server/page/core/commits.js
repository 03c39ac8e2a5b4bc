// Notices when the index has a new commit, whichever process made it.

import { get } from "./api.js";
import { loadCorpus } from "./corpus.js";

const PAUSE_MS = 2000;
const listeners = [];
let known;
let checking;
let timer;

/** The listener is called after each new commit, once `info` in corpus.js describes it. */
export function watchCommits(listener) {
  listeners.push(listener);
}

/** Loads the corpus, and keeps it current from then on. */
export async function startCommits() {
  await loadIfNew();
  document.addEventListener("visibilitychange", checkCommit);
  checkLater();
}

/** Asks now. If that fails, the next check makes up for it. */
export function checkCommit() {
  if (document.hidden) return;
  checking ??= loadIfNew()
    .catch(() => false)
    .then((isNew) => {
      checking = null;
      checkLater();
      if (isNew) listeners.forEach((listener) => listener());
    });
}

function checkLater() {
  clearTimeout(timer);
  timer = setTimeout(checkCommit, PAUSE_MS);
}

/** The commit is read before the corpus, so one that falls between them is found next time. */
async function loadIfNew() {
  const { commit } = await get("commit");
  if (commit === known) return false;
  await loadCorpus();
  known = commit;
  return true;
}
