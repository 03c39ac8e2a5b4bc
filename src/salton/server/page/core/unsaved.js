// Changes to labels that the server has not confirmed. The browser keeps them across a reload.

import { indexName } from "./corpus.js";
import { recall, remember } from "./storage.js";

// Another index may be served at this address later.
const storageKey = () => `unsaved.${indexName()}`;

export const isSameLabel = (a, b) => a.query === b.query && a.id === b.id && !a.stale === !b.stale;

export function recallUnsaved() {
  try {
    return [...JSON.parse(recall("localStorage", storageKey()) ?? "[]")];
  } catch {
    return [];
  }
}

export const keepUnsaved = (change) => store([...othersThan(change), change]);

export const dropUnsaved = (change) => store(othersThan(change));

/** Reads the list anew each time, since other tabs write to it too. */
const othersThan = (change) => recallUnsaved().filter((each) => !isSameLabel(each, change));

const store = (changes) => remember("localStorage", storageKey(), JSON.stringify(changes));
