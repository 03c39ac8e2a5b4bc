// Numbers and messages as they are shown.

export const whole = (number) => number.toLocaleString("en");

export const counted = (number, one, many = `${one}s`) =>
  `${whole(number)} ${number === 1 ? one : many}`;

export const fixed = (number, digits = 3) => number.toFixed(digits).replace("-", "−");

export const signed = (number) => (number > 0 ? "+" : "") + fixed(number);

export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

export const quoted = (text) => `“${shortened(text.trim(), 80)}”`;

export function shortened(text, most) {
  const characters = [...text.slice(0, 2 * most + 1)];
  return characters.length > most ? `${characters.slice(0, most).join("").trimEnd()}…` : text;
}

/** The server's messages are clauses. A first word like bm25 is a name, and keeps its case. */
export function sentence(clause) {
  return clause.replace(/^[a-z](?=[a-z]*[ ,])/, (c) => c.toUpperCase()).replace(/[^.?!]$/u, "$&.");
}

export function fieldValue(value) {
  if (Array.isArray(value)) return value.map(fieldValue).join(", ");
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
