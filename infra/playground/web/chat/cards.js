// The cards and figures in which a prompt's parts are shown.

import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { clip, dotted, figure, when } from "../ui/format.js";

/**
 * A card that opens to its whole text.
 * @param {string} heading
 * @param {string} text
 */
function textCard(heading, text) {
  const open = () => openDialog(heading, el("p", { class: "plain", dir: "auto" }, text));
  return button([el("span", { class: "card-head" }, heading), el("span", {}, clip(text, 240))], open, { class: "card" });
}

/**
 * @param {Wire.Message} message
 * @param {string} sparkName
 * @param {string} shownChatId
 */
export function messageCard({ role, author, createdAt, content, deleted, chatId }, sparkName, shownChatId) {
  const speaker = author ?? { user: "You", assistant: sparkName, tool: "Tool" }[role];
  return textCard(dotted(speaker, when(createdAt), chatId && chatId !== shownChatId && "another chat"), deleted ? "This message was deleted." : content);
}

/** @param {Wire.Memory} memory */
export function memoryCard({ text, createdAt }) {
  return textCard(when(createdAt), text);
}

/**
 * @param {[string, number][]} figures the first is the main one
 */
export function tokenFigures(figures) {
  return el("dl", { class: "tokens" }, figures.map(([label, number]) => el("div", {}, el("dt", {}, label), el("dd", {}, figure(number)))));
}
