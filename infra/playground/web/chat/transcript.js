// A chat's messages on screen, and the turn that is under way.

import { ApiError } from "../api/client.js";
import { deleteUploads, uploadAgain } from "../api/files.js";
import { button, iconButton, submitButton } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { el, keepInPlace, reconcile } from "../ui/dom.js";
import { failure, loading, messageOf, toast } from "../ui/feedback.js";
import { Markdown } from "../ui/markdown.js";
import { attachedFile } from "./attachments.js";
import { answer, BRANCH_NOTICE, branchSwitch, question, saveEdit, storedAnswer, storedQuestion, toolDetails } from "./messages.js";
import { ratingButtons } from "./rating.js";
import { openTrace } from "./trace.js";
import { filesOf, followTurn, newTurn, runTurn, savedTurn, saveTurn, withChosenModel } from "./turn.js";

/** @import { Branch } from "./branch.js" */
/** @import { Draft, OnText, Turn } from "./turn.js" */

/**
 * @typedef {object} Setting
 * @property {Wire.Chat} chat
 * @property {string} sparkName
 * @property {Branch} branch
 * @property {HTMLElement} welcome shown while there is no message
 * @property {AbortSignal} signal
 * @property {() => void} onChange of the messages
 * @property {(draft?: Draft) => void} toComposer hands it the focus, and a message that was taken back
 */

export class Transcript {
  #list = el("div", { class: "messages" });
  #announcer = el("p", { class: "unseen", "aria-live": "polite" });
  element = el("section", { class: "transcript", "aria-label": "Messages", tabindex: 0 }, this.#list, this.#announcer);
  #older = button("Show earlier messages", () => this.#showOlder());
  /** @type {Map<string, {version: string, node: HTMLElement}>} by message id, so that pictures load once */
  #nodes = new Map();
  /** @type {{turn?: Turn, nodes: HTMLElement[], hasFailed: boolean} | undefined} it has no turn if another client sent that */
  #current;
  #setting;

  /** @param {Setting} setting */
  constructor(setting) {
    this.#setting = setting;
    this.#render();
    const turn = savedTurn(setting.chat.id);
    if (!turn) this.#followAnother().catch(toast);
    else if (turn.refusal) this.#showFailure(turn, turn.refusal);
    else void this.#run(turn);
  }

  /** @param {Draft} draft */
  send(draft) {
    const { branch } = this.#setting;
    const parent = branch.parentOfNext();
    this.#start(newTurn(draft, { after: parent ?? branch.messages.at(-1)?.id ?? null, isBranch: Boolean(parent), newestId: branch.newestId() }));
  }

  /** @param {string} id */
  reveal(id) {
    this.#nodes.get(id)?.node.scrollIntoView({ block: "center" });
  }

  /**
   * Starts a branch on which a question is asked again, with its files.
   * @param {Wire.Message} message
   * @param {string} text
   * @param {"edit" | "regenerate"} action
   */
  async #resend(message, text, action) {
    const { branch, toComposer } = this.#setting;
    const files = await uploadAgain(await branch.freshFiles(message));
    this.#start(newTurn({ text, files }, { after: message.parentId, isBranch: true, newestId: branch.newestId(), action, replaces: message.id }));
    toComposer();
  }

  /** @param {Wire.Message} message */
  async #regenerate(message) {
    const { branch } = this.#setting;
    const asked = await branch.questionOf(message);
    if (!asked || asked.deleted) throw new Error("This message has no question, so it cannot be regenerated.");
    const resend = () => this.#resend(asked, asked.content, "regenerate");
    if (message.id === branch.messages.at(-1)?.id) await resend();
    else ask("Regenerate this reply?", [el("p", {}, BRANCH_NOTICE)], submitButton("Regenerate"), resend);
  }

  /** @param {Turn} turn */
  #start(turn) {
    if (this.#current?.hasFailed) throw new Error("Retry or take back the failed message first.");
    if (this.#current) throw new Error("Wait for the last message to be answered, or stop it.");
    void this.#run(turn);
  }

  /** @param {Turn} turn */
  async #run(turn) {
    const { chat, branch, signal } = this.#setting;
    saveTurn(chat.id, { ...turn, refusal: undefined });
    try {
      const content = await runTurn(chat.id, turn, this.#showStream(turn), signal);
      await branch.read();
      this.#endTurn();
      void deleteUploads(filesOf(turn));
      this.#announcer.textContent = content || "The reply is in.";
    } catch (error) {
      if (signal.aborted) return;
      // The server has this turn already, with the model that it was first sent to.
      if (error instanceof ApiError && error.status === 422) return this.#takeBack(turn);
      // A reload breaks the connection too, and that turn must go on by itself.
      if (error instanceof ApiError) saveTurn(chat.id, { ...turn, refusal: messageOf(error) });
      this.#showFailure(turn, error);
    }
  }

  /** Shows the answer that another tab or client is waiting for. */
  async #followAnother() {
    const { chat, branch, signal } = this.#setting;
    /** @type {OnText | undefined} */
    let show;
    const onText = (/** @type {string} */ text) => {
      if (!this.#current) show ??= this.#showStream(undefined);
      show?.(text);
    };
    try {
      if (await followTurn(chat.id, onText, signal)) await branch.read();
    } finally {
      if (show && !signal.aborted) this.#endTurn();
    }
  }

  /**
   * A failure here does not mean one at the server, so the chat is read before anything is given back.
   * @param {Turn} turn
   */
  async #takeBack(turn) {
    const { chat, branch, signal, toComposer } = this.#setting;
    const { content } = turn.body;
    const { chosenBy } = branch;
    try {
      await followTurn(chat.id, this.#showStream(turn), signal);
      await branch.read();
      const hasArrived = branch.messages.some((message) => message.id > turn.newestId && message.role === "user" && message.content === content);
      if (!hasArrived && chosenBy) await branch.read(chosenBy);

      if (hasArrived) toast("The message had already arrived, and has been answered.");
      else if (turn.action === "edit" && turn.replaces) this.#reopenEditor(turn.replaces, content);
      this.#endTurn();
      const isGivenBack = !hasArrived && !turn.action;
      if (!isGivenBack) void deleteUploads(filesOf(turn));
      toComposer(isGivenBack ? { text: content, files: filesOf(turn) } : undefined);
    } catch (error) {
      if (!signal.aborted) this.#showFailure(turn, error);
    }
  }

  /**
   * @param {string} id
   * @param {string} text
   */
  #reopenEditor(id, text) {
    saveEdit(id, text);
    this.#nodes.delete(id);
  }

  /**
   * @param {Turn} turn
   * @param {unknown} error
   */
  #showFailure(turn, error) {
    const retry = () => {
      void this.#run(withChosenModel(turn));
      this.#setting.toComposer();
    };
    this.#showTurn(turn, failure(error, retry, button("Take back", () => this.#takeBack(turn))), true);
  }

  /**
   * @param {Turn | undefined} turn
   * @returns {OnText}
   */
  #showStream(turn) {
    const markdown = new Markdown();
    this.#showTurn(turn, el("div", { class: "streaming" }, markdown.element, loading("Thinking…")), false);
    let frame = 0;
    return (text) => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => markdown.show(text));
    };
  }

  /**
   * @param {Turn | undefined} turn
   * @param {HTMLElement} reply
   * @param {boolean} hasFailed
   */
  #showTurn(turn, reply, hasFailed) {
    const asked = turn ? [question(turn.body.content, filesOf(turn).map((file) => attachedFile(file)))] : [];
    this.#current = { turn, hasFailed, nodes: [...asked, answer(this.#setting.sparkName, reply)] };
    this.#render();
    // The transcript is laid out from its end, so this is the bottom.
    this.element.scrollTop = 0;
  }

  #endTurn() {
    saveTurn(this.#setting.chat.id, undefined);
    this.#current = undefined;
    this.#render();
    this.#setting.onChange();
  }

  async #showOlder() {
    const first = this.#older.nextElementSibling ?? this.#list;
    await this.#setting.branch.readOlder();
    keepInPlace(this.element, first, () => this.#render());
  }

  /**
   * @param {string} id
   * @param {string} arrow the label of the button that is to keep the focus
   */
  async #showBranch(id, arrow) {
    await this.#setting.branch.read(id);
    this.#render();
    this.#setting.onChange();
    const pressed = this.#nodes.get(id)?.node.querySelector(`[aria-label="${arrow}"]`);
    if (pressed instanceof HTMLElement) pressed.focus();
  }

  #render() {
    const { branch, welcome } = this.#setting;
    const turn = this.#current?.turn;
    const stored = turn ? branch.through(turn.after) : branch.messages;
    const nodes = [...stored.map((message) => this.#nodeOf(message)), ...(this.#current?.nodes ?? [])];
    if (stored.length > 0 && branch.cursor) nodes.unshift(this.#older);
    this.#list.classList.toggle("busy", this.#current !== undefined);
    reconcile(this.#list, nodes.length > 0 ? nodes : [welcome]);
  }

  /** @param {Wire.Message} message */
  #nodeOf(message) {
    const version = JSON.stringify([message.siblingIds, message.deleted]);
    const known = this.#nodes.get(message.id);
    const node = known?.version === version ? known.node : this.#newNode(message);
    this.#nodes.set(message.id, { version, node });
    return node;
  }

  /** @param {Wire.Message} message */
  #newNode(message) {
    const { chat, branch, sparkName } = this.#setting;
    const branches = branchSwitch(message, (id, arrow) => this.#showBranch(id, arrow));
    switch (message.role) {
      case "user":
        return storedQuestion(message, { branches, freshFiles: () => branch.freshFiles(message), resend: (text) => this.#resend(message, text, "edit") });
      case "assistant":
        return storedAnswer(message, sparkName, [
          iconButton("redo", "Regenerate", () => this.#regenerate(message), { class: "icon-button branching" }),
          ...ratingButtons(chat.id, message),
          message.model && iconButton("why", "Why this answer", () => openTrace(chat, message, sparkName)),
          branches,
        ]);
      case "tool":
        return el("div", {}, toolDetails("Tool results", message.content), branches);
    }
  }
}
