// What a spark remembers of a chat's end user.

import { call, path, readAll } from "../api/client.js";
import { button, field, iconButton, required, submitButton } from "../ui/controls.js";
import { ask, openDialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { hint } from "../ui/feedback.js";
import { dotted, when } from "../ui/format.js";
import { PagedList } from "../ui/paged-list.js";
import { rowText } from "../ui/rows.js";

/** @param {Wire.Chat} chat */
function addressOf({ endUserId }) {
  return path`/api/v1/end-users/${endUserId ?? ""}/memories`;
}

/**
 * @param {Wire.Chat} chat
 * @returns {Promise<Wire.Memory[]>}
 */
export function readMemories(chat) {
  return readAll(addressOf(chat), { sparkId: chat.sparks[0]?.id });
}

/**
 * @param {Wire.Chat} chat
 * @param {Wire.Spark} spark
 * @param {() => void} onChange
 */
export function openMemories(chat, spark, onChange) {
  const address = addressOf(chat);
  const list = new PagedList({ address, query: { sparkId: spark.id }, label: "Memories", emptyText: "Nothing is remembered yet.", row });

  /** @type {typeof call} */
  const change = async (...request) => {
    await call(...request);
    await list.refresh();
    onChange();
  };

  /** @param {Wire.Memory} memory */
  function row({ id, text, chatId, updatedAt }) {
    const one = address + path`/${id}`;
    const edit = () => ask("Edit the memory", [textField(text)], submitButton("Save"), (body) => change("PATCH", one, { body }));
    const forget = () => ask("Forget this?", [el("p", {}, `“${text}” and the messages that it came from will no longer be given to the model.`)],
      el("button", { class: "button danger" }, "Forget"), () => change("DELETE", one));
    return el("li", { class: "wrapping" }, rowText(text, dotted(chatId ? "From a chat" : "Added", when(updatedAt))),
      iconButton("edit", `Edit ${text}`, edit), iconButton("trash", `Forget ${text}`, forget));
  }

  const add = () => ask("Add a memory", [textField("")], submitButton("Add"), ({ text }) => change("POST", address, { body: { sparkId: spark.id, text } }));
  const isOff = spark.memory === "chat";
  openDialog(`Memories of ${chat.endUserId}`, el("div", { class: "items" },
    hint(isOff
      ? "This spark remembers each chat by itself. Change Memory in its settings to have it remember an end user."
      : "Facts are drawn from a chat once it has been idle for 5 to 15 minutes, or has grown long."),
    list.element,
    !isOff && el("div", { class: "buttons" }, button("Add a memory", add))));
  return list.refresh();
}

/** @param {string} value */
function textField(value) {
  return field("Memory", required(el("input", { name: "text", value, maxlength: 300, autocomplete: "off" })));
}
