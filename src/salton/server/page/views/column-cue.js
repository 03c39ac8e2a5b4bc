// Says that Compare has more columns than fit, and scrolls to them.

import { el } from "../core/dom.js";

const SLACK_PX = 16; // a column's padding, which may be cut off without hiding anything

/** Returns a button for each side, which names the columns that are cut off there. */
export function columnCues(columns) {
  const cue = (side, isCutOff, wording) => {
    const cutOff = () => {
      const frame = columns.getBoundingClientRect();
      return [...columns.children].filter((each) => isCutOff(each.getBoundingClientRect(), frame));
    };
    const onclick = () => columns.scrollBy({ left: side * columns.firstElementChild.offsetWidth });
    const button = el("button.quiet", { onclick, hidden: true });
    const paint = () => {
      const names = cutOff().map((column) => column.ariaLabel);
      button.hidden = !names.length;
      button.textContent = wording(names.join(", "));
    };
    columns.addEventListener("scroll", paint);
    new ResizeObserver(paint).observe(columns);
    return button;
  };
  return el(
    "div.column-cues",
    {},
    cue(-1, (own, frame) => own.left < frame.left - SLACK_PX, (names) => `← ${names}`),
    cue(1, (own, frame) => own.right > frame.right + SLACK_PX, (names) => `${names} →`),
  );
}
