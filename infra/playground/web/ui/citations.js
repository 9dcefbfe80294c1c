// Passages of knowledge, and the dialog that opens one.

import { button } from "./controls.js";
import { openDialog } from "./dialog.js";
import { el, outsideLink } from "./dom.js";
import { hint } from "./feedback.js";
import { clip, dotted } from "./format.js";

/** @param {Wire.Citation} citation */
export function nameOf({ title, displaySource, page }) {
  return (title || displaySource) + (page ? `, page ${page}` : "");
}

/** @param {Wire.Citation} citation */
export function openCitation(citation) {
  const { snippet, similarity, url, displaySource } = citation;
  openDialog(nameOf(citation),
    el("blockquote", { class: "passage plain", dir: "auto" }, snippet),
    hint(dotted(`Similarity ${similarity.toFixed(2)}`, !url && displaySource), url && [" · ", outsideLink(url, url)]));
}

/**
 * The numbered sources under a reply.
 * @param {Wire.Citation[]} citations
 */
export function citationChips(citations) {
  const chip = (/** @type {Wire.Citation} */ citation, /** @type {number} */ index) =>
    button([el("b", {}, String(index + 1)), el("span", { class: "one-line" }, nameOf(citation))], () => openCitation(citation), { class: "chip" });
  return el("div", { class: "chips", role: "group", "aria-label": "Sources" }, citations.map(chip));
}

/**
 * A passage with its score and its first words.
 * @param {Wire.Citation} citation
 */
export function citationCard(citation) {
  const head = el("span", { class: "card-head" },
    el("span", { class: "one-line" }, nameOf(citation)),
    el("span", { class: "score", title: "Similarity" }, citation.similarity.toFixed(2)));
  return button([head, el("span", {}, clip(citation.snippet, 160))], () => openCitation(citation), { class: "card" });
}
