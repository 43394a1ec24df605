// The two calls behind all that is in `generated`: an elementwise operation, and a row of the engine's table.

import type { NDArray, Operand } from "./array.js";
import { engine } from "./engine.js";
import { NdgpuError } from "./errors.js";
import { isOptions, known } from "./options.js";

/** With `out`, the result is stored there, as with NumPy's `out=`. */
export interface Destination {
  out?: NDArray;
}

/** @internal `map` and `reduce` pass an index and their list where the options would be. */
export function apply(name: string, operands: Operand[], options?: Destination, list?: unknown): NDArray {
  const { out } = known(Array.isArray(list) ? undefined : options, "out");
  return engine().apply(name, operands, out) ?? out;
}

/** @internal */
export function elementwise(name: string, arity: number): (...given: unknown[]) => NDArray {
  return (...given) => apply(name, given.slice(0, arity) as Operand[], given[arity] as Destination, given[arity + 1]);
}

/** `fields` is missing where there is at most one result. */
type Row = [
  place: number,
  parameters: string[],
  byPlace: string[],
  required: number,
  fields?: string[],
  orOne?: boolean,
];

const rows = new Map<string, Row>();

function find(name: string): Row {
  const row = rows.get(name) ?? engine().describe_row(name);
  if (!row) throw new NdgpuError("unsupported", `${name} is not in ndgpu/small; import from ndgpu`);
  rows.set(name, row);
  return row;
}

/** The arguments by name. An object of options may follow the required ones at any place. */
function bind(name: string, [, parameters, byPlace, required]: Row, given: unknown[]): Record<string, unknown> {
  const early = given.findIndex((value, place) => place >= required && isOptions(value));
  const count = Math.min(early < 0 ? given.length : early, byPlace.length);
  const [options, ...rest] = given.slice(count);
  const placed = byPlace.slice(0, count);
  const named = Object.fromEntries(placed.map((parameter, place) => [parameter, given[place]]));
  // As in `arrays.reduce(matmul)`.
  if (typeof options === "number" && Array.isArray(rest[0])) return named;
  const others = known(options as Record<string, unknown>, ...parameters.filter((key) => !placed.includes(key)));
  if (rest.some((value) => value !== undefined)) throw new NdgpuError("value", `${name}: the options must come last`);
  return Object.assign(named, others);
}

/** @internal Calls the row with this full name. The generated overloads say what `Result` is. */
export function call<Result>(name: string, given: unknown[]): Result {
  const row = find(name);
  const [place, parameters, , , fields, orOne] = row;
  const named = bind(name, row, given);
  const finish = (arrays: NDArray[]) => {
    if (fields && !(orOne && arrays.length === 1)) {
      return Object.assign(arrays, Object.fromEntries(fields.map((field, at) => [field, arrays[at]])));
    }
    if (named.out) arrays[0]?.dispose();
    return named.out ?? arrays[0];
  };
  const values = parameters.map((parameter) => named[parameter]);
  const results = engine().call_row(place, values);
  return (results instanceof Promise ? results.then(finish) : finish(results)) as Result;
}
