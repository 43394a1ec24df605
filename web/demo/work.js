// Keeps a visitor's work: in a history for undo, in the browser's storage, and in the address.
//
// All three hold the same text, such as `stencil=Heat&alpha=0.1`, whose first key is the panel's id. Anyone can write
// a link, so a panel's `read` trusts none of it.

import { create, find } from "./dom.js";
import { load, save } from "./storage.js";
import { UndoHistory } from "./undo.js";

/** Browsers refuse to change the address many times a second. */
const ADDRESS_DELAY = 400;
/** The state of an address that the page wrote, and that no link brought. */
const OWN_ADDRESS = "own";

/**
 * @template T
 * @typedef {object} Format
 * @property {(link: URLSearchParams) => T} read it fills in whatever is missing or wrong
 * @property {(work: T) => Record<string, string>} write
 * @property {(work: T, isAfresh: boolean) => void} show sets the controls. An undo is not afresh
 */

/**
 * @template T
 * @typedef {object} Keeper
 * @property {(work: T, run?: string) => void} record notes a change that the controls already show
 * @property {(work: T) => void} choose records and shows an example. One undo goes back past all that came in a row
 */

/** @typedef {{ text: () => string, openLink: (link: URLSearchParams) => boolean, move: (way: number) => void }} Panel */

/** @type {Map<string, Panel>} */
const panels = new Map();
/** The panel that changed last. Safari gives a clicked button no focus, so that can't tell. */
let latest = "stencil";
let addressTimer = 0;

const linkIn = (/** @type {string} */ address) => new URLSearchParams(new URL(address).hash.slice(1));
const panelIds = () => [...document.querySelectorAll("section")].map(({ id }) => id);

function writeAddress() {
  // A panel that is still starting has yet to read its part.
  if (panels.size < panelIds().length) return;
  const texts = panelIds().map((id) => panels.get(id)?.text());
  const fragment = texts.filter(Boolean).join("&");
  history.replaceState(OWN_ADDRESS, "", fragment ? `#${fragment}` : location.pathname + location.search);
}

/**
 * Adds a panel's buttons, and gives a function that brings them up to date.
 * @param {string} id
 * @param {UndoHistory} versions
 * @param {(way: number) => void} move
 */
function offerTools(id, versions, move) {
  const undo = create("button", { type: "button", onclick: () => move(-1) }, "Undo");
  const redo = create("button", { type: "button", onclick: () => move(1) }, "Redo");
  const outcome = create("span", { role: "status" });
  const copyLink = async () => {
    writeAddress();
    try {
      await navigator.clipboard.writeText(new URL(`#${versions.current}`, location.href).href);
      outcome.textContent = "Copied";
    } catch {
      outcome.textContent = "Copy it from the address bar";
    }
  };
  const copy = create("button", { type: "button", onclick: copyLink }, "Copy link");
  find(`${id}-tools`, HTMLElement).append(undo, redo, outcome, copy);
  return () => {
    // A disabled button would drop the keyboard's focus.
    undo.ariaDisabled = String(!versions.canMove(-1));
    redo.ariaDisabled = String(!versions.canMove(1));
    outcome.textContent = "";
  };
}

/**
 * Shows the work that the address links to, or else what was here last time, and keeps it from now on.
 * @template T
 * @param {string} id the panel's
 * @param {Format<T>} format
 * @returns {Keeper<T>}
 */
export function keepWork(id, { read, write, show }) {
  const textOf = (/** @type {T} */ work) => new URLSearchParams(write(work)).toString();
  const untouched = textOf(read(new URLSearchParams()));
  const ofThisTab = load("sessionStorage", id);
  const versions = new UndoHistory(untouched, ofThisTab ?? load("localStorage", id));
  const showCurrent = (/** @type {boolean} */ isAfresh) => show(read(new URLSearchParams(versions.current)), isAfresh);

  const keep = (/** @type {() => void} */ change) => {
    // Another tab's work is about to be overwritten.
    versions.adopt(new UndoHistory(versions.current, load("localStorage", id)).current);
    change();
    latest = id;
    save(id, versions);
    updateTools();
    clearTimeout(addressTimer);
    addressTimer = window.setTimeout(writeAddress, ADDRESS_DELAY);
  };
  /** @type {Keeper<T>["record"]} */
  const record = (work, run) => keep(() => versions.record(textOf(work), run));
  const move = (/** @type {number} */ way) => {
    if (!versions.canMove(way)) return;
    keep(() => versions.move(way));
    showCurrent(false);
  };
  const openLink = (/** @type {URLSearchParams} */ link) => {
    if (!link.get(id)) return false;
    record(read(link));
    showCurrent(true);
    return true;
  };

  const updateTools = offerTools(id, versions, move);
  panels.set(id, { text: () => (versions.current === untouched ? "" : versions.current), openLink, move });
  // On a reload, the tab's storage may be a moment ahead of the address.
  const isReload = history.state === OWN_ADDRESS && ofThisTab !== undefined;
  if (isReload || !openLink(linkIn(location.href))) showCurrent(true);
  updateTools();
  return {
    record,
    choose(work) {
      record(work, "choice");
      showCurrent(true);
    },
  };
}

/**
 * @param {Event} event
 * @param {number} way
 */
function moveFor(event, way) {
  if (document.body.classList.contains("stopped")) return;
  event.preventDefault();
  const section = event.target instanceof Element ? event.target.closest("section") : null;
  panels.get(section?.id ?? latest)?.move(way);
}

/** @param {URLSearchParams} link */
function scrollToPanelOf(link) {
  const id = panelIds().find((id) => link.has(id));
  if (!id) return;
  // The first panel is seen best with the page's header above it.
  (id === panelIds()[0] ? document.body : find(id, HTMLElement)).scrollIntoView();
}

/** Listens for links and for the keys that undo. Call it when every panel has its work. */
export function followLinks() {
  if (history.state !== OWN_ADDRESS) scrollToPanelOf(linkIn(location.href));
  writeAddress();
  addEventListener("hashchange", ({ newURL }) => {
    for (const panel of panels.values()) panel.openLink(linkIn(newURL));
    scrollToPanelOf(linkIn(newURL));
    writeAddress();
  });
  // If these left entries in the browser's history, Back would bring older work with them.
  for (const anchor of find("navigation", HTMLElement).querySelectorAll("a")) {
    anchor.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      location.replace(anchor.href);
    });
  }
  // The browser's own undo forgets all when a script sets the text, so the page's takes its place.
  addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
    const key = event.key.toLowerCase();
    if (key === "z") moveFor(event, event.shiftKey ? 1 : -1);
    else if (key === "y" && event.ctrlKey) moveFor(event, 1);
  });
  addEventListener("beforeinput", (event) => {
    if (event.inputType.startsWith("history")) moveFor(event, event.inputType === "historyUndo" ? -1 : 1);
  });
}
