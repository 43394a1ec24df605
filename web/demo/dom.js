// The page's small widgets. Text only ever enters the page as text nodes, so nothing typed can become markup.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new TypeError(`the page has no ${type.name} called ${id}`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[NoInfer<K>]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  const element = find(id, HTMLElement);
  // Rewriting a live region would have a screen reader say it again.
  if (element.textContent !== text) element.textContent = text;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Shows an error's message, or clears it, and marks the input at fault.
 * @param {string} id
 * @param {unknown} error
 * @param {HTMLElement} [input]
 */
export function showFault(id, error, input) {
  setText(id, error === undefined ? "" : messageOf(error));
  if (input) input.ariaInvalid = String(error !== undefined);
}

/**
 * Fills a radio group, and chooses its first option. A click on the chosen one chooses it afresh.
 * @template {{ name: string }} T
 * @param {string} id
 * @param {T[]} options
 * @param {(option: T) => void} choose
 */
export function offerChoices(id, options, choose) {
  for (const [index, option] of options.entries()) {
    const radio = create("input", { type: "radio", name: id, checked: index === 0, onclick: () => choose(option) });
    find(id, HTMLElement).append(create("label", {}, radio, option.name));
    if (index === 0) choose(option);
  }
}

/** @typedef {{ min: number, max: number, step: number, value: number }} Range */

/**
 * @param {string} name
 * @param {Range} range
 * @param {(value: number) => void} change
 * @param {(value: number) => string} describe
 */
export function slider(name, { min, max, step, value }, change, describe = String) {
  const input = create("input", { type: "range", min: `${min}`, max: `${max}`, step: `${step}`, value: `${value}` });
  const shown = create("span", { ariaHidden: "true" });
  const show = () => {
    shown.textContent = input.ariaValueText = describe(input.valueAsNumber);
  };
  input.addEventListener("input", () => {
    show();
    change(input.valueAsNumber);
  });
  show();
  return create("label", {}, create("span", {}, name), input, shown);
}

/**
 * Calls `action` when typing rests.
 * @param {HTMLElement} element
 * @param {() => void} action
 */
export function afterTyping(element, action) {
  let timer = 0;
  element.addEventListener("input", () => {
    clearTimeout(timer);
    timer = window.setTimeout(action, 250);
  });
}

/**
 * @param {Element} element
 * @param {(isVisible: boolean) => void} change
 */
export function watchVisibility(element, change) {
  new IntersectionObserver((entries) => change(entries.at(-1)?.isIntersecting ?? false)).observe(element);
}

/**
 * Three digits and a prefix, as in `12.5 M`.
 * @param {number} value
 */
export function abbreviate(value, unit = "") {
  const rounded = Number(value.toPrecision(3));
  const power = rounded < 1000 ? 0 : Math.floor(Math.log10(rounded) / 3);
  const prefix = ["", ..."kMGTPE"][power];
  if (prefix === undefined) return `${rounded.toExponential(1).replace("+", "")} ${unit}`.trim();
  return `${Number((rounded / 1000 ** power).toPrecision(3))} ${prefix}${unit}`.trim();
}
