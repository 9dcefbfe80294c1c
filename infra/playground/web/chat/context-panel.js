// The side panel that shows what the model is given.

import { call, path, pause } from "../api/client.js";
import { load, save } from "../saved.js";
import { citationCard } from "../ui/citations.js";
import { iconButton } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { failure, hint, loading } from "../ui/feedback.js";
import { clip, count } from "../ui/format.js";
import { memoryCard, messageCard, tokenFigures } from "./cards.js";

/** @import { Child } from "../ui/dom.js" */
/** @import { Branch } from "./branch.js" */
/** @import { Composer } from "./composer.js" */

const TYPING_PAUSE = 600;
const POLL_PAUSE = 2000;
const OWNER_ONLY = "Only the spark's owner sees this, with a key of the full scope.";

/**
 * @typedef {object} Subject
 * @property {Wire.Spark} spark
 * @property {Wire.Chat} [chat] absent before the first message
 * @property {Branch} [branch] likewise
 * @property {Composer} composer
 * @property {AbortSignal} signal
 */

export class ContextPanel {
  #body = el("div", {}, loading("Loading…"));
  element = el("aside", { class: "context", id: "context", "aria-label": "What the model is given", tabindex: 0 },
    el("h2", {}, "What the model is given"), this.#body);
  toggle = iconButton("panel", "What the model is given", () => this.#flip(), { "aria-controls": "context" });
  #reading = new AbortController();
  #subject;

  /** @param {Subject} subject */
  constructor(subject) {
    this.#subject = subject;
    subject.composer.addEventListener("change", () => this.refresh(TYPING_PAUSE));
    // On a narrow screen the panel covers the chat, so it is closed there until it is asked for.
    const wide = matchMedia("(min-width: 1100px)");
    const fit = () => this.#setOpen(wide.matches && load("context") !== false);
    wide.addEventListener("change", fit, { signal: subject.signal });
    fit();
  }

  /** @param {number} [delay] in milliseconds */
  refresh(delay = 0) {
    this.#reading.abort();
    if (this.element.hidden) return;
    this.#reading = new AbortController();
    const signal = AbortSignal.any([this.#reading.signal, this.#subject.signal]);
    this.#follow(delay, signal).catch((error) => signal.aborted || fill(this.#body, failure(error, () => this.refresh())));
  }

  #flip() {
    this.#setOpen(this.toggle.ariaExpanded !== "true");
    save("context", !this.element.hidden);
  }

  /** @param {boolean} isOpen */
  #setOpen(isOpen) {
    this.element.hidden = !isOpen;
    this.toggle.ariaExpanded = String(isOpen);
    this.refresh();
  }

  /**
   * Shows the context, and again for as long as the workers are changing it.
   * @param {number} delay
   * @param {AbortSignal} signal
   */
  async #follow(delay, signal) {
    const { spark, chat, branch, composer } = this.#subject;
    if (!chat || !branch) {
      fill(this.#body, hint("Once the chat begins, its summary, recalled messages, knowledge and tokens show here."), instructions(spark));
      return;
    }
    for (let wait = delay, isPending = true; isPending; wait = POLL_PAUSE) {
      await pause(wait, signal);
      const { text, files } = composer.draft();
      const hasDraft = text !== "" || files.length > 0;
      const content = hasDraft ? text : (branch.messages.findLast(({ role }) => role === "user")?.content ?? "");
      const body = { content, metadata: { attachedFiles: files }, parentMessageId: branch.parentOfNext() };
      /** @type {{data: Wire.Context}} */
      const { data: context } = await call("POST", path`/api/v1/chats/${chat.id}/context`, { body, signal });
      const what = [content && `“${clip(content, 60)}”`, files.length > 0 && count(files.length, "file")].filter(Boolean).join(" with ");
      fill(this.#body,
        hint(what ? `If you ${hasDraft ? "sent" : "asked again"} ${what}` : "With your next message."),
        tokens(context, branch.messages.at(-1)?.usage),
        context.pending && loading("Updating the summary and the index…"),
        sections(context, spark, chat),
        instructions(spark, chat));
      isPending = context.pending;
    }
  }
}

/**
 * @param {Wire.Context} context
 * @param {Wire.Usage} [last] of the last reply
 */
function tokens({ estimatedTokens }, last) {
  /** @type {[string, number][]} */
  const used = last ? [["Last reply: in", last.inputTokens], ["cached", last.cachedInputTokens], ["out", last.outputTokens]] : [];
  return tokenFigures([["Tokens, estimated", estimatedTokens], ...used]);
}

/**
 * @param {Wire.Context} context
 * @param {Wire.Spark} spark
 * @param {Wire.Chat} chat
 */
function sections({ summary, memories, recalled, recent, knowledge }, spark, chat) {
  const card = (/** @type {Wire.Message} */ message) => messageCard(message, spark.name, chat.id);
  const noKnowledge = spark.systemPrompt === undefined ? OWNER_ONLY : "No passage bears on this message.";
  return [
    section("Knowledge", knowledge.map(citationCard), noKnowledge),
    chat.endUserId && section("Memories", memories.map(memoryCard), "Nothing is remembered of this end user."),
    section("Summary", summary ? [el("p", { class: "card plain" }, summary)] : [], "Older messages are summarized once the chat is long or idle."),
    section("Recalled messages", recalled.map(card), "No older message bears on this one."),
    section("Recent messages", recent.map(card), "None yet.", false),
  ];
}

/**
 * @param {Wire.Spark} spark
 * @param {Wire.Chat} [chat]
 */
function instructions({ systemPrompt }, chat) {
  const cards = [systemPrompt, chat?.instructions].flatMap((text) => (text ? [el("p", { class: "card plain" }, text)] : []));
  return section("System prompt", cards, systemPrompt === undefined ? OWNER_ONLY : "The spark has none.");
}

/**
 * A section that stays as the user left it, open or closed.
 * @param {string} title
 * @param {Child[]} cards
 * @param {string} emptyText
 * @param {boolean} [startsOpen]
 */
function section(title, cards, emptyText, startsOpen = true) {
  const details = el("details", { open: load(`section.${title}`) ?? startsOpen },
    el("summary", {}, title, cards.length > 1 && el("span", { class: "badge" }, String(cards.length))),
    cards.length > 0 ? cards : hint(emptyText));
  details.addEventListener("toggle", () => save(`section.${title}`, details.open));
  return details;
}
