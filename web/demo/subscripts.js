// Reads the labels of an einsum as a visitor types it. `...` stands for one axis here.

/** The explorer plans on the page's own thread, so the number of operands needs a bound. */
const MAX_LENGTH = 200;

/**
 * Spells arrows, dots and commas in ASCII. Keyboards and papers have others, which the engine would take for labels.
 * @param {string} typed
 */
export const inAscii = (typed) =>
  typed
    .normalize("NFKC")
    .replace(/[-=‐–—−]+>|[→⟶⇒⟹↦➔➜➝➞]/g, "->")
    .trim();

/** @param {string} term */
const labelsIn = (term) => term.match(/\.\.\.|\p{L}/gu) ?? [];

/**
 * The labels of each operand and of the result. The engine is left to find most mistakes.
 * @param {string} subscripts
 * @returns {{ inputs: string[][], output: string[] }}
 */
export function labelsOf(subscripts) {
  const [left = "", right] = subscripts.slice(0, MAX_LENGTH).split("->");
  const inputs = left.split(",").map(labelsIn);
  const all = inputs.flat();
  // NumPy's rule: the dots, and then the labels that appear once, in order.
  const kept = all.filter((label) => label === "..." || all.indexOf(label) === all.lastIndexOf(label));
  return { inputs, output: right === undefined ? [...new Set(kept)].sort() : labelsIn(right) };
}

/**
 * Refuses what the engine would take, but a visitor is unlikely to mean.
 * @param {string} subscripts
 */
export function ensurePlain(subscripts) {
  if (subscripts === "") throw new SyntaxError("Type a contraction, such as ij,jk->ik.");
  if (subscripts.length > MAX_LENGTH) throw new RangeError(`A contraction has at most ${MAX_LENGTH} characters here.`);
  const [sign] = subscripts.match(/[^\p{ASCII}\p{L}]/u) ?? [];
  if (sign) throw new SyntaxError(`${sign} cannot be a label: use letters.`);
}
