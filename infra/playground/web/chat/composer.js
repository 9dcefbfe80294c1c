// Where a message is written and its files are attached. The draft survives a reload.

import { load, save } from "../saved.js";
import { iconButton, modelInput } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { toast } from "../ui/feedback.js";
import { icon } from "../ui/icons.js";
import { fileInput } from "../ui/pick-files.js";
import { messageBox } from "./message-box.js";

/** @import { Visit } from "../shell/shell.js" */
/** @import { Attachment } from "./draft-files.js" */
/** @import { Draft } from "./turn.js" */

/** Dispatches "change" whenever the draft does. */
export class Composer extends EventTarget {
  #chips = el("div", { class: "chips", role: "group", "aria-label": "Attached files" });
  #isSending = false;
  #files;
  #signal;
  #storageName;
  #send;

  /**
   * @param {Visit} visit to the chat, or to the spark before there is a chat
   * @param {string} sparkName
   * @param {(draft: Draft) => unknown} send the draft stays if this throws
   * @param {HTMLElement} extra joins the bar
   */
  constructor({ id, signal, draftFilesOf }, sparkName, send, extra) {
    super();
    this.#storageName = `draft.${id}`;
    this.#send = send;
    this.#files = draftFilesOf(id);
    this.#files.addEventListener("change", () => this.#showFiles(), { signal });
    this.#signal = signal;
    const text = load(this.#storageName) ?? "";
    this.box = messageBox("Message", text);
    this.box.placeholder = `Message ${sparkName}`;
    this.box.setSelectionRange(text.length, text.length);
    this.box.addEventListener("input", () => this.#save());
    this.box.addEventListener("paste", (event) => {
      // Copying from a spreadsheet or a document offers a picture of the text as well.
      if (event.clipboardData?.types.includes("text/plain") === false) this.attach([...event.clipboardData.files]);
    });

    const picker = fileInput((files) => this.attach(files));
    this.element = el("form", { class: "composer" },
      this.#chips,
      this.box,
      el("div", { class: "composer-bar" },
        picker,
        iconButton("attach", "Attach files", () => picker.click()),
        modelChoice(),
        extra,
        el("button", { class: "icon-button send", "aria-label": "Send", title: "Send" }, icon("send"))));
    this.element.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit().catch(toast);
    });
    this.#showFiles();
  }

  /** @param {File[]} files */
  attach(files) {
    try {
      this.#files.add(files);
    } catch (error) {
      toast(error);
    }
  }

  /**
   * Puts a message back, ahead of whatever has been typed since.
   * @param {Draft} draft
   */
  restore({ text, files }) {
    this.#setText([text, this.box.value].filter(Boolean).join("\n\n"));
    this.#files.set([...files, ...this.#files.all]);
    this.box.focus();
  }

  /** @returns {Draft} */
  draft() {
    return { text: this.box.value.trim(), files: this.#files.uploaded() };
  }

  async #submit() {
    if (this.#isSending) return;
    this.#isSending = true;
    try {
      await this.#files.finish();
      // Whoever left during the uploads finds the draft again.
      this.#signal.throwIfAborted();
      const draft = this.draft();
      if (draft.text === "" && draft.files.length === 0) return;
      await this.#send(draft);
      this.#setText("");
      this.#files.set([]);
    } finally {
      this.#isSending = false;
    }
  }

  /** @param {string} text */
  #setText(text) {
    this.box.value = text;
    this.#save();
  }

  #save() {
    save(this.#storageName, this.box.value);
    this.dispatchEvent(new Event("change"));
  }

  #showFiles() {
    fill(this.#chips, this.#files.all.map((attachment) => this.#chipOf(attachment)));
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Attachment} attachment */
  #chipOf(attachment) {
    const { name, path, error } = attachment;
    const remove = () => {
      this.#files.remove(attachment);
      this.box.focus();
    };
    const chip = el("span", { class: "chip" },
      path || error ? icon("file") : el("span", { class: "spinner", role: "img", "aria-label": "Uploading" }),
      el("span", { class: "one-line" }, name),
      iconButton("close", `Remove ${name}`, remove));
    return error ? el("div", { class: "unread" }, chip, el("small", { role: "alert" }, error)) : chip;
  }
}

function modelChoice() {
  const input = modelInput("model", { class: "option", "aria-label": "Model", placeholder: "Model", value: load("model") });
  input.addEventListener("input", () => save("model", input.value));
  return input;
}
