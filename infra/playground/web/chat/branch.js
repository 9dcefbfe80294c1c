// The messages of one of a chat's branches, as far back as they have been read.
//
// The ids of a chat's messages sort by age.

import { path, readPage } from "../api/client.js";

/** @import { Query } from "../api/client.js" */

export class Branch {
  /** @type {Wire.Message[]} oldest first */
  messages = [];
  /** @type {string | null} leads to the messages before the first */
  cursor = null;
  /** @type {string | undefined} the message that the branch was chosen by; absent for the newest branch */
  chosenBy;
  #read;

  /**
   * @param {string} chatId
   * @param {AbortSignal} signal
   */
  constructor(chatId, signal) {
    /** @type {(query: Query) => Promise<Wire.Page<Wire.Message>>} */
    this.#read = (query) => readPage(path`/api/v1/chats/${chatId}/messages`, query, signal);
  }

  /**
   * Reads the newest branch, or the newest through a message and back as far as that.
   * The older pages stay if it joins on to them.
   * @param {string} [through]
   */
  async read(through) {
    const { data, nextCursor } = await this.#read({ through });
    const joint = this.messages.findIndex(({ id }) => id === data.at(-1)?.id);
    if (joint <= 0) this.cursor = nextCursor;
    this.messages = [...this.messages.slice(0, Math.max(joint, 0)), ...data.toReversed()];
    this.chosenBy = through;
    while (through && this.cursor && this.messages[0].id > through) await this.readOlder();
  }

  async readOlder() {
    const { data, nextCursor } = await this.#read({ cursor: this.cursor });
    this.cursor = nextCursor;
    this.messages = [...data.toReversed(), ...this.messages];
  }

  /** The parentMessageId that a new message needs to stay on this branch. */
  parentOfNext() {
    return this.chosenBy && this.messages.findLast(({ role }) => role === "assistant")?.id;
  }

  /** The newest id that is known, on any branch. */
  newestId() {
    return this.messages.flatMap(({ id, siblingIds = [] }) => [id, ...siblingIds]).sort().at(-1) ?? "";
  }

  /** @param {string | null} id null stands for the start of the chat */
  through(id) {
    return this.messages.slice(0, this.messages.findIndex((message) => message.id === id) + 1);
  }

  /**
   * A message's files. Their links last an hour, and the page may have been open for longer.
   * @param {Wire.Message} message
   */
  async freshFiles({ id, metadata }) {
    if (!metadata?.attachedFiles) return [];
    let cursor = null;
    do {
      /** @type {Wire.Page<Wire.Message>} */
      const page = await this.#read({ through: id, cursor, limit: 100 });
      const fresh = page.data.find((message) => message.id === id);
      if (fresh) return fresh.metadata?.attachedFiles ?? [];
      cursor = page.nextCursor;
    } while (cursor);
    return [];
  }

  /**
   * The user's message that an answer replies to, if there is one.
   * @param {Wire.Message} answer
   * @returns {Promise<Wire.Message | undefined>}
   */
  async questionOf(answer) {
    const found = this.through(answer.id).findLast(({ role }) => role === "user");
    if (found || !this.cursor) return found;
    await this.readOlder();
    return this.questionOf(answer);
  }
}
