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
 * Fills a radio group, and gives a function that ticks one option, or none. A click on that one chooses it afresh.
 * @template {{ name: string }} T
 * @param {string} id
 * @param {T[]} options
 * @param {(option: T) => void} choose
 */
export function offerChoices(id, options, choose) {
  const radios = options.map((option) => {
    const radio = create("input", { type: "radio", name: id, onclick: () => choose(option) });
    find(id, HTMLElement).append(create("label", {}, radio, option.name));
    return radio;
  });
  return (/** @type {T | undefined} */ chosen) => {
    for (const [index, radio] of radios.entries()) radio.checked = options[index] === chosen;
  };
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
 * The slider's position that is nearest to `text`, or its default if that is no number.
 * @param {Range} range
 * @param {string | null} text
 */
export function positionIn({ min, max, step, value }, text) {
  const wanted = Number.parseFloat(text ?? "");
  if (Number.isNaN(wanted)) return value;
  const notches = Math.round((Math.min(Math.max(wanted, min), max) - min) / step);
  return Number((min + notches * step).toPrecision(12));
}

/**
 * Replaces an input's text, and puts the caret after the part that has changed.
 * @param {HTMLInputElement | HTMLTextAreaElement} input
 * @param {string} text
 */
export function replaceText(input, text) {
  const former = input.value;
  if (former === text) return;
  let same = 0;
  while (same < text.length && text.at(-1 - same) === former.at(-1 - same)) same++;
  input.value = text;
  if (input === document.activeElement) input.setSelectionRange(text.length - same, text.length - same);
}

/**
 * Calls `action` at each edit. Letters that are typed or deleted one by one have a `run`, so they are undone together.
 * @param {HTMLInputElement | HTMLTextAreaElement} input
 * @param {(run: string | undefined) => void} action
 */
export function onEdit(input, action) {
  let hadSelection = false;
  input.addEventListener("beforeinput", () => {
    hadSelection = input.selectionStart !== input.selectionEnd;
  });
  input.addEventListener("input", (event) => {
    const isOneLetter = event instanceof InputEvent && !hadSelection && (event.data?.length ?? 0) <= 1;
    action(isOneLetter ? event.inputType : undefined);
  });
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
 * At most `digits` digits, with no zeros to pad them.
 * @param {number} value
 */
export function brief(value, digits = 3) {
  const rounded = Number(value.toPrecision(digits));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e6);
  return isPlain ? `${rounded}` : rounded.toExponential().replace("+", "");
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
