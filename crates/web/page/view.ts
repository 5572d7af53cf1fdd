// Builds the page's content. A shader's names and text only ever become text nodes.

import type { Diagnostic, Table } from "../js/index.js";

/** The browser lays out no more lines than this without a stutter. */
export const MOST_LINES = 4000;

const KEYWORDS = `break case cbuffer const constant continue default define discard do else endif false fn for if ifdef in include
  inout layout let loop out override pass register return static struct switch technique true uniform using var while`;
const TYPES = /^(?:(?:bool|double|float|half|u?int)(?:\d(?:x\d)?)?|[biud]?(?:vec|mat)\d\w*|[fiu](?:1|8|16|32|64)|void|array|(?:rw)?(?:texture|sampler|\w*buffer)\w*)$/i;
const TOKENS = /(\/\/.*|\/\*.*?(?:\*\/|$)|^;.*)|(\b\d[\w.]*)|([#@]?[a-z_]\w*)/gi;
const keywords = new Set(KEYWORDS.split(/\s+/));

export function element<K extends keyof HTMLElementTagNameMap>(tag: K, className: string, ...content: (Node | string)[]): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...content);
  return made;
}

function kindOf([, comment, number, word = ""]: RegExpExecArray, isMnemonic: boolean): string | undefined {
  if (comment || number) return comment ? "comment" : "number";
  if (isMnemonic || keywords.has(word) || /^Op[A-Z]/.test(word) || /^[#@]/.test(word)) return "keyword";
  return TYPES.test(word) ? "type" : undefined;
}

function line(text: string, isAssembly: boolean): HTMLElement {
  const made = element("div", "");
  let end = 0;
  for (const token of text.slice(0, 1000).matchAll(TOKENS)) {
    const kind = kindOf(token, isAssembly && text.search(/\S/) === token.index);
    if (!kind) continue;
    made.append(text.slice(end, token.index), element("span", kind, token[0]));
    end = token.index + token[0].length;
  }
  made.append(text.slice(end));
  return made;
}

/** Numbered and coloured lines. */
export function lines(text: string, isAssembly: boolean): HTMLElement[] {
  return text.split("\n", MOST_LINES).map((text) => line(text, isAssembly));
}

/** A whole text. The comments that start a listing repeat the reflection, so they fold away. */
export function code(text: string, isAssembly: boolean, isUnfolded: boolean): HTMLElement[] {
  const shown = lines(text.trimEnd(), isAssembly);
  const comments = isAssembly ? shown.findIndex((line) => !/^(\/\/|;|$)/.test(line.textContent)) : 0;
  const notice = shown.length < MOST_LINES ? [] : [element("p", "", `Only ${MOST_LINES} lines are shown. A download has all.`)];
  if (comments < 8) return [element("div", "code", ...shown), ...notice];
  const fold = element("details", "", element("summary", "", `${comments} lines of comments`), element("div", "code", ...shown.slice(0, comments)));
  const rest = element("div", "code", ...shown.slice(comments));
  [fold.open, rest.style.counterReset] = [isUnfolded, `line ${comments}`];
  return [fold, rest, ...notice];
}

export function table({ title, header, rows }: Table): HTMLElement {
  const row = (tag: "th" | "td", cells: string[]) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  return element("table", "", element("caption", "", title), row("th", header), ...rows.slice(0, MOST_LINES).map((cells) => row("td", cells)));
}

export function problem({ severity, code, message, file, line, column }: Diagnostic, goThere: (() => void) | undefined): HTMLElement {
  const place = line ? `${file}:${line}:${column}: ` : "";
  const button = element("button", "", element("b", "", code ? `${severity} X${code}` : severity), place, message);
  [button.onclick, button.disabled] = [goThere ?? null, !goThere];
  return element("li", severity, button);
}
