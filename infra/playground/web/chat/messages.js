// How one message looks.

import { load, save } from "../saved.js";
import { citationChips } from "../ui/citations.js";
import { avatar, button, copyButton, form, iconButton, required, submitButton } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { hint } from "../ui/feedback.js";
import { count, dotted, when } from "../ui/format.js";
import { citedMarkdown } from "../ui/spans.js";
import { attachedFile, picture } from "./attachments.js";
import { messageBox } from "./message-box.js";

/** @import { Child } from "../ui/dom.js" */

export const BRANCH_NOTICE = "The chat branches here. The later messages stay on their own branch, which the arrows under the question lead back to.";

const UNFINISHED = new Map([
  ["length", "The reply was cut off at its length limit."],
  ["content_filter", "The provider's content filter stopped the reply."],
  ["cancelled", "The reply was stopped."],
]);

/**
 * @param {Child} text
 * @param {Child[]} files
 * @param {Child[]} footer
 */
export function question(text, files, ...footer) {
  return el("article", { class: "message question", "aria-label": "You" },
    files.length > 0 && el("div", { class: "chips" }, files),
    text && el("p", { class: "bubble plain", dir: "auto" }, text),
    el("footer", {}, footer));
}

/**
 * @param {string} speaker
 * @param {(Child | Child[])[]} content
 */
export function answer(speaker, ...content) {
  return el("article", { class: "message answer", "aria-label": speaker }, avatar(speaker), el("div", { class: "answer-body" }, ...content));
}

/**
 * Keeps the text of a message's editor, which is open for as long as there is one.
 * @param {string} messageId
 * @param {string | undefined} text
 */
export function saveEdit(messageId, text) {
  save(`edit.${messageId}`, text);
}

/**
 * @param {Wire.Message} message
 * @param {object} parts
 * @param {Child} parts.branches
 * @param {() => Promise<Wire.StoredFile[]>} parts.freshFiles
 * @param {(text: string) => Promise<void>} parts.resend starts a branch with this text in the message's place
 */
export function storedQuestion({ id, content, createdAt, author, deleted, metadata }, { branches, freshFiles, resend }) {
  const edit = iconButton("edit", "Edit", () => {
    saveEdit(id, content);
    const box = openEditor(content);
    box.form?.scrollIntoView({ block: "nearest" });
    box.focus();
  }, { class: "icon-button branching" });
  const element = question(deleted ? el("i", {}, "This message was deleted.") : content,
    (metadata?.attachedFiles ?? []).map((file) => attachedFile(file, freshFiles)),
    el("span", {}, dotted(author, when(createdAt))), branches, copyButton("Copy message", content), edit);

  /** @param {string} text */
  function openEditor(text) {
    const close = () => {
      saveEdit(id, undefined);
      editor.remove();
      edit.focus();
    };
    const box = messageBox("Edit message", text, close);
    if (!metadata?.attachedFiles) required(box);
    box.addEventListener("input", () => saveEdit(id, box.value));
    box.setSelectionRange(text.length, text.length);
    const editor = form(() => resend(box.value.trim()).then(close), [box, hint(BRANCH_NOTICE)], [button("Cancel", close), submitButton("Send")]);
    element.append(editor);
    return box;
  }

  const unsent = load(`edit.${id}`);
  if (unsent !== undefined) openEditor(unsent);
  return element;
}

/**
 * @param {Wire.Message} message
 * @param {string} sparkName
 * @param {Child[]} actions
 */
export function storedAnswer(message, sparkName, actions) {
  const { content, author, model, usage, tool_calls: calls = [], metadata = {} } = message;
  const { images = [], ragCitations = [] } = metadata;
  return answer(author ?? sparkName,
    content && citedMarkdown(content, ragCitations),
    images.map((image) => picture(image.url, image.description || image.filename)),
    calls.map((call) => toolDetails(`Called ${call.name}`, JSON.stringify(call.arguments, null, 2))),
    notesOn(message).map((note) => el("p", { class: "note" }, note)),
    ragCitations.length > 0 && citationChips(ragCitations),
    el("footer", {},
      copyButton("Copy reply", content),
      actions,
      el("span", { class: "one-line" }, dotted(author, model, usage && count(usage.inputTokens + usage.outputTokens, "token")))));
}

/**
 * All in which an answer is less than it looks.
 * @param {Wire.Message} message
 */
function notesOn({ content, deleted, finishReason = "", tool_calls: calls, metadata = {} }) {
  if (deleted) return ["This message was deleted."];
  const { images, attachments = [], excerpted, ignored } = metadata;
  const excerpts = [...attachments.filter((file) => file.truncated).map((file) => file.name), ...(excerpted ? ["A message"] : [])];
  return [
    UNFINISHED.get(finishReason) ?? (!content.trim() && !calls && !images && "The reply is empty."),
    ...excerpts.map((what) => `${what} was too large for the model, which was given parts of it.`),
    ignored && `The model does not take ${ignored.join(" or ")}, so that was left out.`,
  ].filter(Boolean);
}

/**
 * The switch between a message and the others with its parent.
 * @param {Wire.Message} message
 * @param {(id: string, label: string) => Promise<void>} show is told which arrow was pressed
 */
export function branchSwitch({ id, siblingIds = [] }, show) {
  if (siblingIds.length === 0) return null;
  const ids = [id, ...siblingIds].sort();
  const index = ids.indexOf(id);
  const arrow = (/** @type {"back" | "forward"} */ name, /** @type {string} */ label, /** @type {string | undefined} */ target) =>
    iconButton(name, label, () => target && show(target, label), { "aria-disabled": !target && "true" });
  return el("div", { class: "branches", role: "group", "aria-label": "Branches" },
    arrow("back", "Previous branch", ids[index - 1]), `${index + 1}/${ids.length}`, arrow("forward", "Next branch", ids[index + 1]));
}

/**
 * @param {string} label
 * @param {string} text
 */
export function toolDetails(label, text) {
  return el("details", { class: "tool" }, el("summary", {}, label), el("pre", { tabindex: 0 }, text));
}
