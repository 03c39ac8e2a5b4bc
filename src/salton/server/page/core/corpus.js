// What the served index has, and so what the page can offer.

import { get } from "./api.js";

export let info;
export let settings;

export const MODES = {
  hybrid: { name: "Hybrid", about: "Keywords and meaning together" },
  bm25: { name: "BM25", about: "Keywords, the rare ones counting most" },
  dense: { name: "Dense", about: "Meaning, by the cosine of embeddings" },
  tfidf: { name: "TF-IDF", about: "The cosine of weighted term counts" },
  jaccard: { name: "Jaccard", about: "The share of terms in common" },
  boolean: { name: "Boolean", about: 'AND, OR, NOT, brackets, "phrases" and prefix*' },
};

export async function loadCorpus() {
  [info, settings] = await Promise.all([get("info"), get("settings")]);
}

export const indexName = () => info.path.split(/[\\/]/).at(-1);

export const usesVectors = (mode) => mode === "hybrid" || mode === "dense";

/** Only a model or an embedder cuts passages, and only they can embed a typed query. */
export const canEmbed = () => info.model?.passage_tokens > 0;

/** The default is first. */
export const offeredModes = () =>
  Object.keys(MODES).filter((mode) => canEmbed() || !usesVectors(mode));

export const modeIn = (state) => offeredModes().find((m) => m === state.mode) ?? offeredModes()[0];

/** The default mode goes unnamed, since a named one takes the words as they are typed. */
export const namedMode = (state) => (modeIn(state) === offeredModes()[0] ? null : modeIn(state));

/** A system is a mode, or a mode reranked, spelt as evaluation takes it. */
export function offeredSystems(view) {
  const modes = offeredModes().filter((mode) => view === "compare" || mode !== "boolean");
  return settings.rerank ? [...modes, `${modes[0]}+rerank`] : modes;
}

export function systemsIn(state) {
  const offered = offeredSystems(state.view);
  const chosen = offered.filter((system) => state.modes.includes(system));
  return chosen.length ? chosen : offered.slice(0, 3);
}

export function optionsOf(system) {
  const [mode, rerank] = system.split("+");
  return { mode, rerank: Boolean(rerank) };
}

export function systemName(system) {
  const { mode, rerank } = optionsOf(system);
  return MODES[mode].name + (rerank ? " reranked" : "");
}

export const isReranked = (state) => state.rerank && settings.rerank && !state.sort;

export const isCalibrated = (state) =>
  `calibration of ${modeIn(state)}${isReranked(state) ? " reranked" : ""}` in info.learned;

/** From the file or folder that was indexed: what lies above it is the same for every hit. */
export function shortPath(path) {
  const root = info.sources.find((source) => path.startsWith(source));
  return root ? path.slice(root.search(/[^\\/]*$/)) : path;
}
