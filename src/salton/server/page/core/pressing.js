// A redraw between a press and its release would lose the click, so it can wait here.

// A link's navigation follows its click in a task of its own.
const AFTER_CLICK_MS = 50;
let released = Promise.resolve();

// Mouse events, since a touch sends its pointer events before it moves the focus.
addEventListener(
  "mousedown",
  () => {
    released = new Promise((resolve) => {
      const listening = new AbortController();
      const end = () => {
        listening.abort();
        setTimeout(resolve, AFTER_CLICK_MS);
      };
      for (const name of ["mouseup", "dragend", "contextmenu"])
        addEventListener(name, end, { capture: true, signal: listening.signal });
    });
  },
  true,
);

export const afterClick = () => released;
