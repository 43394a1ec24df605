// Assertions for code that runs in the page.

import { NdgpuError } from "/web/dist/index.js";

function spell(value) {
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return `[${Array.from(value, spell).join(", ")}]`;
  if (typeof value === "object" && value !== null) return `{${Object.entries(value).map(spell).join(", ")}}`;
  return typeof value === "bigint" ? `${value}n` : Object.is(value, -0) ? "-0" : String(value);
}

export function ok(condition, message = "the condition is false") {
  if (!condition) throw new Error(message);
}

/** Lists and typed arrays are compared by their items. */
export function equal(found, expected) {
  ok(spell(found) === spell(expected), `${spell(found).slice(0, 500)} is not ${spell(expected).slice(0, 500)}`);
}

export async function holds(array, expected) {
  equal(await array.tolist(), expected);
}

/** `work` throws or rejects with an error of this kind, whose message matches. */
export async function fails(work, kind, pattern = /./) {
  try {
    await work();
  } catch (error) {
    const matches = error instanceof NdgpuError && error.kind === kind && pattern.test(error.message);
    return ok(matches, `${work} gave ${error.kind}: ${error}`);
  }
  throw new Error(`${work} succeeded`);
}
