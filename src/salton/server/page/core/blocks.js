// Tells code and hard-wrapped prose from other text, so that each can be laid out for any width.

const SOURCE_FILE =
  /\.(pyi?|[cm]?[jt]sx?|c|cc|cpp|h|hpp|cs|go|rs|java|kt|swift|rb|php|lua|sh|sql|css|toml|ya?ml|ini)$/i;
const FENCE = /^\s*(```|~~~)/;
const INDENTED = /^( {4}|\t)/;
// A statement's end, a prompt or a table's row, an assignment, and columns of spaces.
const CODE = /([{}]|\);)\s*$|^\s*(>>> |\$ |\||[\w.[\]]+ [-+]?= |(def|class) \w+[(:])|\S {3,}\S/;
const HEADING = /^\s*(#+ |[-=~^*_]{3,}\s*$)/;
const ITEM = /^\s*([-*+•>|]|\d+[.)]|\(\w{1,3}\))\s/;
// Prose is wrapped at a width in this range. A line is full if the next word would nearly end it.
const [MIN_WIDTH, MAX_WIDTH] = [50, 130];
const FULL = 0.85;

/** Cuts a text into `{ kind, text }`, losing nothing. `kind` is "code", "wrapped" or "plain". */
export function blocksOf(text, path = "") {
  if (SOURCE_FILE.test(path)) return [{ kind: "code", text }];
  const blocks = [];
  for (const block of paragraphsOf(text).flatMap(blocksIn)) {
    const last = blocks.at(-1);
    if (block.kind !== "wrapped" && block.kind === last?.kind) last.text += block.text;
    else blocks.push(block);
  }
  return blocks;
}

/** Groups the lines. A fenced listing is one group, and so is a run of blank lines. */
function paragraphsOf(text) {
  const paragraphs = [];
  let fence;
  for (const line of text.match(/[^\n]*\n|[^\n]+/g) ?? []) {
    const mark = line.match(FENCE)?.[1];
    const type = fence || mark ? "fenced" : line.trim() ? "text" : "blank";
    if (!fence) fence = mark;
    else if (mark === fence) fence = undefined;
    if (paragraphs.at(-1)?.type === type) paragraphs.at(-1).lines.push(line);
    else paragraphs.push({ type, lines: [line] });
  }
  return paragraphs;
}

function blocksIn({ type, lines }, at, paragraphs) {
  const whole = (kind) => [{ kind, text: lines.join("") }];
  if (type === "blank") {
    // A listing keeps its blank lines, so that it scrolls as one.
    const sides = [paragraphs[at - 1], paragraphs[at + 1]];
    return whole(sides.every((side) => side && isCode(side)) ? "code" : "plain");
  }
  if (isCode(paragraphs[at])) return whole("code");
  const continues = continuations(lines);
  const blocks = [];
  lines.forEach((line, number) => {
    if (continues[number]) blocks.push({ kind: "wrapped", text: blocks.pop().text + line });
    else blocks.push({ kind: "plain", text: line });
  });
  return blocks;
}

function isCode({ type, lines }) {
  if (type === "fenced") return true;
  if (lines.some((line) => line.length > 2 * MAX_WIDTH)) return false;
  if (2 * lines.filter((line) => CODE.test(line)).length >= lines.length) return true;
  const isIndented = lines.every((line) => INDENTED.test(line)) && !ITEM.test(lines[0]);
  return isIndented && !continuations(lines).includes(true);
}

/** For each line, whether it starts only because the one above was full. */
function continuations(lines) {
  const sizes = lines.map((line) => line.trimEnd().length);
  const width = sizes.reduce((most, size) => (size > MAX_WIDTH ? most : Math.max(most, size)), 0);
  // Wrapping leaves a line too long only for a word that it cannot break, such as a URL.
  if (lines.some((line, at) => sizes[at] > MAX_WIDTH && !/\S{40}/.test(line))) return [];
  const follows = lines.map(
    (line, at) =>
      at > 0 &&
      width >= MIN_WIDTH &&
      sizes[at - 1] <= MAX_WIDTH &&
      sizes[at - 1] + 1 + line.trimStart().search(/\s|$/) > FULL * width &&
      !ITEM.test(line) &&
      !HEADING.test(line) &&
      !HEADING.test(lines[at - 1]),
  );
  // A log's lines are full too, but none of them breaks a sentence.
  const isMidSentence = (line, at) =>
    follows[at] && /^\s*[\p{Ll}\p{Lo}]/u.test(line) && !/[.!?]\s*$/.test(lines[at - 1]);
  return lines.some(isMidSentence) ? follows : [];
}
