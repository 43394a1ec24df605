import type { NDArray, Operand } from "./array.js";
import type { Destination } from "./elementwise.js";
import { engine } from "./engine.js";
import { known } from "./options.js";

/** @internal `map` and `reduce` pass an index and their list where the options would be. */
export function apply(name: string, operands: Operand[], options?: Destination, list?: unknown): NDArray {
  const { out } = known(Array.isArray(list) ? undefined : options, "out");
  return engine().apply(name, operands, out) ?? out;
}
