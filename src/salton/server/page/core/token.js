// The server's token. It is kept for this tab only, and never in the URL.

import { byId } from "./dom.js";
import { recall, remember } from "./storage.js";

export let token = recall("sessionStorage", "token");
let asking = null;

/** Settles once there is a token other than the refused one. Requests share one question. */
export async function askForToken(refused) {
  if (token !== refused) return;
  asking ??= new Promise((resolve) => {
    const dialog = byId("token");
    const input = byId("token-value");
    byId("token-refused").textContent = refused ? "The server refused that token." : "";
    dialog.onsubmit = (event) => {
      event.preventDefault();
      token = input.value.trim();
      remember("sessionStorage", "token", token);
      dialog.close();
    };
    dialog.onclose = () => {
      input.value = "";
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  await asking;
}
