// Markdown as models write it, where that differs from GitHub's.

import cjkFriendly from "../third_party/marked-cjk-friendly/index.js";
import { Marked } from "../third_party/marked/marked.esm.js";

/** @import { TokenizerExtension } from "../third_party/marked/marked.esm.js" */

/** "\[1\]" is a pair of escaped brackets, so a formula in them needs more than a word. */
const DISPLAY_FORMULA = /^\$\$([^$]+)\$\$|^\\\[(?![\w ,.-]*\w\\\])(.+?)\\\]/s;
/** Prices and shell variables are told from a formula by what is beside their dollar signs. */
const INLINE_FORMULA = /^\$(?!\s)([^$\n`]+)(?<!\s)\$(?![\w{(])|^\\\((.+?)\\\)/;
/** As in "$10/month or 20$": a word, which is no TeX command, comes before the second amount. */
const TWO_PRICES = /^\$\d[^$\\\n]*\p{L}{2}[,;:]? \(?\d[\d.,]*[kKM]?\$/u;

/** The signs that are not markup, by the character before them. */
const OPERATORS = [
  // A range, as in 3~5.
  { after: /^/, sign: /^~(?!~)/ },
  // A power.
  { after: /[\w)]/, sign: /^\*\*(?=\d)/ },
  // A product. Chinese and Japanese have no spaces, so there a star before a letter opens emphasis.
  { after: /[\p{L}\p{N}_%)\]]/u, sign: /^\*(?=[\d(])/ },
  { after: /[[\p{L}\p{N}_%\)\]]--[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]]/v, sign: /^\*(?=[\p{L}_])/u },
  // As in COUNT(*).
  { after: /\(/, sign: /^\*(?=\))/ },
];

/**
 * @param {RegExpExecArray | null} match
 * @param {boolean} isDisplay
 */
function formula(match, isDisplay) {
  return match ? { type: "formula", raw: match[0], text: match[1] ?? match[2], isDisplay } : undefined;
}

/** @type {TokenizerExtension[]} */
const EXTENSIONS = [
  {
    name: "displayFormula",
    level: "block",
    tokenizer(source) {
      const match = DISPLAY_FORMULA.exec(source);
      return formula(match && /^ *(\n|$)/.test(source.slice(match[0].length)) ? match : null, true);
    },
  },
  {
    name: "inlineFormula",
    level: "inline",
    start: (source) => source.indexOf("$"),
    tokenizer(source) {
      if (TWO_PRICES.test(source)) return undefined;
      return formula(DISPLAY_FORMULA.exec(source), true) ?? formula(INLINE_FORMULA.exec(source), false);
    },
  },
  {
    name: "operator",
    level: "inline",
    tokenizer(source, before) {
      const last = before.at(-1)?.raw.at(-1) ?? "";
      const match = OPERATORS.find(({ after, sign }) => after.test(last) && sign.test(source))?.sign.exec(source);
      return match ? { type: "escape", raw: match[0], text: match[0] } : undefined;
    },
  },
];

const marked = new Marked(cjkFriendly(), { gfm: true, breaks: true, extensions: EXTENSIONS });

/** @param {string} text */
export function lex(text) {
  return marked.lexer(text);
}
