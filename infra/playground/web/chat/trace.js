// The dialog that says why an answer came out as it did.

import { ApiError, path, read } from "../api/client.js";
import { citationCard } from "../ui/citations.js";
import { openDialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { hint } from "../ui/feedback.js";
import { dotted, figure } from "../ui/format.js";
import { badge, rowText } from "../ui/rows.js";
import { memoryCard, messageCard, tokenFigures } from "./cards.js";
import { readMemories } from "./memories.js";
import { toolDetails } from "./messages.js";

/** @import { Child } from "../ui/dom.js" */

/**
 * @param {Wire.Chat} chat
 * @param {Wire.Message} answer
 * @param {string} sparkName
 */
export async function openTrace(chat, answer, sparkName) {
  /** @type {Wire.Trace} */
  const trace = await read(path`/api/v1/chats/${chat.id}/messages/${answer.id}/trace?include=messages`).catch((error) => {
    throw error instanceof ApiError && error.status === 404 ? new Error("No trace is kept for this answer.") : error;
  });
  const { messages = [] } = trace;
  const cards = (/** @type {(string | null)[]} */ ids) =>
    messages.filter(({ id }) => ids.includes(id)).map((message) => messageCard(message, sparkName, chat.id));
  const recalled = cards(trace.recalled);
  const memories = trace.memories.length > 0 ? (await readMemories(chat)).filter(({ id }) => trace.memories.includes(id)) : [];
  const { usage } = answer;

  openDialog("Why this answer", el("div", { class: "trace" },
    usage && tokenFigures([
      ["Tokens in", usage.inputTokens], ["Read from the cache", usage.cachedInputTokens], ["Written to it", usage.cacheWriteTokens], ["Out", usage.outputTokens],
    ]),
    section("Steps", [el("ol", { class: "rows" }, trace.steps.map(stepRow))]),
    section("Knowledge given", trace.knowledge.map(citationCard)),
    section("Memories", [...memories.map(memoryCard), missing(trace.memories.length - memories.length, "replaced or forgotten")]),
    section("Recalled messages", [...recalled, missing(trace.recalled.length - recalled.length, "deleted or forgotten")]),
    section("Summarized up to", cards([trace.summary]))));
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
function section(title, content) {
  return content.some(Boolean) && el("section", {}, el("h3", {}, title), content);
}

/**
 * @param {number} number
 * @param {string} fate
 */
function missing(number, fate) {
  return number > 0 && hint(`${number} since ${fate}.`);
}

/** @param {Wire.Step} step */
function stepRow({ type, outcome, milliseconds, provider, model, usage, name = "", arguments: input, result }) {
  const tokens = usage && outcome === "ok" && `${figure(usage.inputTokens)} in, ${figure(usage.cachedInputTokens)} cached, ${figure(usage.outputTokens)} out`;
  return el("li", {},
    rowText(type === "tool" ? name : `${provider}/${model}`, dotted(`${figure(milliseconds)} ms`, tokens)),
    badge(outcome === "ok" ? "ready" : "failed", outcome.replaceAll("_", " ")),
    result && toolDetails("Arguments and result", `${JSON.stringify(input)}\n\n${result}`));
}
