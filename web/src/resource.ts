import { release } from "./engine.js";
import { NdgpuError } from "./errors.js";

// Browsers without `using` lack the symbol, and compilers then look for this one.
(Symbol as { dispose: symbol }).dispose ??= Symbol.for("Symbol.dispose");

const DISPOSED = -1;
const collector = new FinalizationRegistry<number>(release);
let openScope: Resource[] | undefined;

/** Something that the engine holds. The garbage collector frees it, or `dispose`, `using` and `scope` do at once. */
export abstract class Resource implements Disposable {
  #handle: number;

  /** @internal */
  constructor(handle: number) {
    this.#handle = handle;
    collector.register(this, handle, this);
    openScope?.push(this);
  }

  /** @internal */
  get handle(): number {
    return this.#handle;
  }

  /** Whether it has been disposed of. Using it is then an error. */
  get disposed(): boolean {
    return this.#handle === DISPOSED;
  }

  /** Lets go of it. Views, results and queued work that depend on it stay valid. A second call does nothing. */
  dispose(): void {
    if (this.disposed) return;
    collector.unregister(this);
    release(this.#handle);
    this.#handle = DISPOSED;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** @internal Makes something that belongs to another object, and not to the open scope. */
export function unscoped<T>(make: () => T): T {
  const outer = openScope;
  openScope = undefined;
  try {
    return make();
  } finally {
    openScope = outer;
  }
}

function collect(value: unknown, found: Set<unknown>): Set<unknown> {
  if (typeof value !== "object" || value === null || found.has(value)) return found;
  found.add(value);
  if (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) {
    for (const item of Object.values(value)) collect(item, found);
  }
  return found;
}

/**
 * Runs `work`, and disposes of all that it made except what it returns, by itself or within lists and plain objects.
 * `work` cannot be async, but it may return a promise such as `x.data()`.
 */
export function scope<T>(work: () => T): T {
  if (Object.prototype.toString.call(work) === "[object AsyncFunction]") {
    throw new NdgpuError("value", "scope: the function cannot be async; declare its arrays with `using`");
  }
  const outer = openScope;
  const made: Resource[] = [];
  let result: T | undefined;
  openScope = made;
  try {
    result = work();
    return result;
  } finally {
    openScope = outer;
    const kept = collect(result, new Set());
    for (const resource of made) {
      if (kept.has(resource)) outer?.push(resource);
      else resource.dispose();
    }
  }
}
