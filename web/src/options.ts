import { NdgpuError } from "./errors.js";

/** @internal The options, once they are known to have only these keys. A slip would otherwise change the result. */
export function known<T extends object>(options: T | undefined, ...keys: (keyof T & string)[]): Partial<T> {
  const given = options ?? {};
  const isPlain = Object.prototype.toString.call(given) === "[object Object]" && !("handle" in given);
  const stray = Object.keys(given).find((key) => !keys.includes(key as keyof T & string));
  if (isPlain && stray === undefined) return given;
  const cause = isPlain ? `there is no option "${stray}"` : `expected an object of options, not ${String(given)}`;
  throw new NdgpuError("value", `${cause}; ${keys.length ? `the options are ${keys.join(", ")}` : "it takes none"}`);
}
