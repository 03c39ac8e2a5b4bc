// Redrawn between a press and its release, a control would lose the click. So redraws wait here.

const LONGEST_WAIT_MS = 2000;
// The click follows the release, and a link's navigation follows the click.
const AFTER_RELEASE_MS = 50;
let press = null;
let letGo;
let timer;

function endSoon() {
  clearTimeout(timer);
  timer = setTimeout(() => {
    press = null;
    letGo();
  }, AFTER_RELEASE_MS);
}

export function startPressing() {
  // A touch moves the focus only with its mouse events, which come after its pointer events.
  for (const name of ["pointerdown", "mousedown"]) {
    addEventListener(name, () => {
      press ??= new Promise((resolve) => (letGo = resolve));
      clearTimeout(timer);
    });
  }
  // A menu swallows the release.
  for (const name of ["pointerup", "mouseup", "pointercancel", "contextmenu", "input", "blur"]) {
    addEventListener(name, () => press && endSoon());
  }
}

export const pointerReleased = () =>
  press && Promise.race([press, new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MS))]);
