// Opening the help, and closing dialogs by the pointer.

import { byId } from "../core/dom.js";

export function startDialogs() {
  byId("show-keys").addEventListener("click", () => byId("keys").showModal());
  for (const dialog of [byId("keys"), byId("reader")]) {
    dialog.addEventListener("click", ({ target }) => {
      if (target.closest("[data-closes]")) dialog.close();
    });
    // Only the backdrop has the dialog itself as its target. A click would also end a selection.
    dialog.addEventListener("mousedown", (event) => {
      if (event.target !== dialog) return;
      event.preventDefault();
      dialog.close();
    });
  }
}
