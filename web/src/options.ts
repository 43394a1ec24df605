import { NdgpuError } from "./errors.js";
import { isComplex } from "./lists.js";

/** @internal Whether it is an object such as `{ axis: 0 }`, and not a list, a number or an array. */
export function isOptions(value: unknown): value is object {
  return (
    Object.prototype.toString.call(value) === "[object Object]" && !("handle" in Object(value) || isComplex(value))
  );
}

/** @internal The options, once they are known to have only these keys. A slip would otherwise change the result. */
export function known<T extends object>(options: T | undefined, ...keys: (keyof T & string)[]): Partial<T> {
  const given = options ?? {};
  const isPlain = isOptions(given);
  const stray = Object.keys(given).find((key) => !keys.includes(key as keyof T & string));
  if (isPlain && stray === undefined) return given;
  const cause = isPlain ? `there is no option "${stray}"` : `expected an object of options, not ${String(given)}`;
  throw new NdgpuError("value", `${cause}; ${keys.length ? `the options are ${keys.join(", ")}` : "it takes none"}`);
}
