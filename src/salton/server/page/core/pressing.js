// Redrawn between a press and its release, a control would lose the click. So redraws wait here.

const LONGEST_PRESS_MS = 2000;
// The click follows the release, and a link's navigation follows the click.
const AFTER_RELEASE_MS = 50;
let press = null;
let letGo;
let timer;

function endIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    press = null;
    letGo();
  }, delay);
}

export function startPressing() {
  // A touch moves the focus only with its mouse events, which come after its pointer events.
  for (const name of ["pointerdown", "mousedown"]) {
    addEventListener(name, () => {
      press ??= new Promise((resolve) => (letGo = resolve));
      endIn(LONGEST_PRESS_MS);
    });
  }
  // A menu swallows the release.
  for (const name of ["pointerup", "mouseup", "pointercancel", "contextmenu", "input", "blur"]) {
    addEventListener(name, () => press && endIn(AFTER_RELEASE_MS));
  }
}

export const pointerReleased = () => press;
