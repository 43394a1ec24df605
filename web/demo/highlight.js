import { create } from "./dom.js";

const NUMBER = String.raw`(?<number>\b\d[\w.]*)`;
const CALL = String.raw`(?<call>\b[a-z_]\w*(?=\())`;
const KEYWORD = String.raw`(?<keyword>@\w+|\b(?:alias|const|else|fn|for|if|let|loop|return|struct|var)\b)`;

export const FORMULA = new RegExp(`(?<comment>#.*)|${NUMBER}|${CALL}`, "gi");
export const WGSL = new RegExp(`(?<comment>//.*)|${KEYWORD}|${NUMBER}|${CALL}`, "g");

/**
 * `source`, with each match of `tokens` in the class that its group names.
 * @param {string} source
 * @param {RegExp} tokens
 */
export function highlight(source, tokens) {
  const pieces = document.createDocumentFragment();
  let end = 0;
  for (const match of source.matchAll(tokens)) {
    const className = Object.keys(match.groups ?? {}).find((name) => match.groups?.[name]) ?? "";
    pieces.append(source.slice(end, match.index), create("span", { className }, match[0]));
    end = match.index + match[0].length;
  }
  pieces.append(source.slice(end));
  return pieces;
}
