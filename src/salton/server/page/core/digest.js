// Tells texts apart where ids cannot: a section's id passes to another when its file changes.

/** FNV-1a of the title and the text. It is short enough for a URL. */
export function digestOf({ title, text }) {
  const whole = `${title}\n${text}`;
  let hash = 0x811c9dc5;
  for (let at = 0; at < whole.length; at++) {
    hash = Math.imul(hash ^ whole.charCodeAt(at), 0x01000193);
  }
  return (hash >>> 0).toString(36);
}
