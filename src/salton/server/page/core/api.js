// Requests to the server.

import { askForToken, token } from "./token.js";

const RETRIES_WHEN_BUSY = 2;
// These outlast the server's default limits, so that its own account of a slow search comes first.
const SEARCH_SECONDS = 60;
const EVALUATION_SECONDS = 20 * SEARCH_SECONDS;
const LABEL_SECONDS = 15;

/** `kind` is "refused", "busy", "failed" or "unreachable". */
export class RequestError extends Error {
  constructor(kind, message, position) {
    super(message);
    Object.assign(this, { kind, position });
  }
}

export const get = (path, signal) => request(path, { signal });

export const post = (path, body, signal) =>
  request(path, { method: "POST", body: JSON.stringify(body), signal });

/** Makes signals of which each aborts the one before, so that a late answer is never shown. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

async function request(path, options) {
  let retries = RETRIES_WHEN_BUSY;
  for (;;) {
    const sent = token;
    const { response, answer } = await exchange(path, options, sent);
    if (response.ok && answer) return answer;
    // A 503 without this header says that the index cannot be read.
    const wait = response.status === 503 && Number(response.headers.get("retry-after"));
    if (response.status === 401) await askForToken(sent);
    else if (wait && retries--) await new Promise((resolve) => setTimeout(resolve, wait * 1000));
    else {
      const kind = wait ? "busy" : response.status === 400 ? "refused" : "failed";
      const message = answer?.error ?? `the server answered with status ${response.status}`;
      throw new RequestError(kind, message, answer?.position);
    }
  }
}

async function exchange(path, options, bearer) {
  const headers = { "content-type": "application/json" };
  if (bearer) headers.authorization = `Bearer ${bearer}`;
  const seconds = patienceFor(path, options);
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), seconds * 1000);
  const signal = AbortSignal.any([late.signal, options.signal].filter(Boolean));
  const response = await fetch(path, { ...options, headers, signal }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  clearTimeout(timer);
  options.signal?.throwIfAborted();
  if (late.signal.aborted) {
    throw new RequestError("unreachable", `no answer came within ${seconds} seconds`);
  }
  if (!response) {
    throw new RequestError("unreachable", "no answer came; check that salton serve is running");
  }
  return { response, answer };
}

function patienceFor(path, { method }) {
  if (path === "evaluate") return EVALUATION_SECONDS;
  return method === "POST" && path.startsWith("labels") ? LABEL_SECONDS : SEARCH_SECONDS;
}
