// The browser's storage. It may be blocked or full, and the page then goes on without it.

const PREFIX = "ndgpu-demo:";

/**
 * @param {"sessionStorage" | "localStorage"} area the first belongs to this tab, and the second outlives it
 * @param {string} name
 * @returns {unknown} undefined if nothing readable is there
 */
export function load(area, name) {
  try {
    return JSON.parse(window[area].getItem(PREFIX + name) ?? "");
  } catch {
    return undefined;
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function save(name, value) {
  const text = JSON.stringify(value);
  for (const area of /** @type {const} */ (["sessionStorage", "localStorage"])) {
    try {
      window[area].setItem(PREFIX + name, text);
    } catch {
      // The address still carries the work.
    }
  }
}
