// The pages of a chat: before its first message, and after.

import { ApiError, call, path, read } from "../api/client.js";
import { load, save } from "../saved.js";
import { header, sparkHeader } from "../shell/header.js";
import { readSpark } from "../sparks/access.js";
import { avatar, iconButton } from "../ui/controls.js";
import { askToDelete, askToRename } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { emptyState } from "../ui/feedback.js";
import { clip, dotted } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { acceptDrops } from "../ui/pick-files.js";
import { Branch } from "./branch.js";
import { Composer } from "./composer.js";
import { ContextPanel } from "./context-panel.js";
import { openMemories } from "./memories.js";
import { Transcript } from "./transcript.js";
import { newTurn, saveTurn, stopTurn } from "./turn.js";

/** @import { Page, Visit } from "../shell/shell.js" */

/**
 * The chat is created with its first message, which the chat's own page then sends.
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function newChatPage(visit) {
  const { id, signal, sidebar, go } = visit;
  const spark = await readSpark(visit, id);
  const endUser = endUserInput();
  const composer = new Composer(visit, spark.name, async (draft) => {
    const name = clip(draft.text || draft.files[0].name, 60);
    const { data: chat } = await call("POST", "/api/v1/chats", { body: { sparkId: spark.id, name, endUserId: endUser.value.trim() || undefined } });
    saveTurn(chat.id, newTurn(draft, { after: null, newestId: "" }));
    void sidebar.chats.refresh();
    void go(`#/chats/${chat.id}`);
  }, endUser);
  const panel = new ContextPanel({ spark, composer, signal });
  return {
    title: spark.name,
    header: sparkHeader(spark, "Chat", { actions: [panel.toggle] }),
    body: layOut(el("div", { class: "transcript" }, welcome(spark)), composer, panel),
    focus: composer.box,
  };
}

function endUserInput() {
  const title = "Your own id for a person. The chat is then theirs, and a spark can remember them.";
  const input = el("input", {
    class: "option", "aria-label": "End user", placeholder: "End user", title, value: load("endUser"), maxlength: 256, spellcheck: "false", autocapitalize: "off",
  });
  input.addEventListener("input", () => save("endUser", input.value));
  return input;
}

/**
 * An address that names a message shows the branch through it.
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function chatPage(visit) {
  const { id, partId, signal, sidebar } = visit;
  const branch = new Branch(id, signal);
  /** @type {[Wire.Chat, void]} */
  const [chat] = await Promise.all([read(path`/api/v1/chats/${id}`, signal), branch.read(partId)]);
  const spark = await sparkOf(visit, chat);
  const common = { chat, branch, signal };
  if (!spark) return closedChatPage(visit, chat, common);

  const stop = iconButton("stop", "Stop", () => stopTurn(id).then(() => composer.box.focus()), { class: "icon-button stop" });
  /** @type {Composer} */
  const composer = new Composer(visit, spark.name, (draft) => transcript.send(draft), stop);
  const panel = new ContextPanel({ spark, chat, branch, composer, signal });
  /** @type {Transcript} */
  const transcript = new Transcript({
    ...common,
    sparkName: spark.name,
    welcome: welcome(spark),
    onChange() {
      history.replaceState(null, "", `#/chats/${id}${branch.chosenBy ? `/${branch.chosenBy}` : ""}`);
      panel.refresh();
      void sidebar.chats.refresh();
    },
    toComposer: (draft) => (draft ? composer.restore(draft) : composer.box.focus()),
  });
  const memories = chat.endUserId && iconButton("person", "Memories", () => openMemories(chat, spark, () => panel.refresh()));
  const subtitle = dotted(chat.endUserId && `As ${chat.endUserId}`, chat.name);
  if (partId) requestAnimationFrame(() => transcript.reveal(partId));
  const newChat = el("a", { class: "icon-button", href: `#/sparks/${spark.id}`, "aria-label": "New chat", title: "New chat" }, icon("plus"));
  return {
    title: chat.name,
    header: sparkHeader(spark, "Chat", { subtitle, actions: [newChat, memories, ...chatActions(visit, chat), panel.toggle] }),
    body: layOut(transcript.element, composer, panel),
    focus: composer.box,
  };
}

/**
 * Gives nothing if the spark is deleted or no longer shared.
 * @param {Visit} visit
 * @param {Wire.Chat} chat
 * @returns {Promise<Wire.Spark | undefined>}
 */
async function sparkOf(visit, { sparks: [spark] }) {
  try {
    return spark && (await readSpark(visit, spark.id));
  } catch (error) {
    if (error instanceof ApiError && error.status === 403) return undefined;
    throw error;
  }
}

/**
 * @param {Visit} visit
 * @param {Wire.Chat} chat
 * @param {{chat: Wire.Chat, branch: Branch, signal: AbortSignal}} common
 * @returns {Page}
 */
function closedChatPage(visit, chat, common) {
  const transcript = new Transcript({
    ...common,
    sparkName: chat.sparks[0]?.name ?? "Deleted spark",
    welcome: emptyState(icon("thread"), "No messages", null),
    onChange() {},
    toComposer() {},
  });
  return {
    title: chat.name,
    header: header({ title: chat.name, actions: chatActions(visit, chat) }),
    body: el("div", { class: "conversation closed" },
      transcript.element,
      el("p", { class: "composer hint" }, "This chat's spark is deleted or no longer shared with you, so the chat can only be read.")),
  };
}

/**
 * @param {Visit} visit
 * @param {Wire.Chat} chat
 */
function chatActions({ sidebar, go }, chat) {
  const address = path`/api/v1/chats/${chat.id}`;
  const rename = async (/** @type {string} */ name) => {
    await call("PATCH", address, { body: { name } });
    void sidebar.chats.refresh();
    await go(location.hash);
  };
  const remove = async () => {
    await call("DELETE", address);
    saveTurn(chat.id, undefined);
    void sidebar.chats.refresh();
    await go(chat.sparks.length > 0 ? `#/sparks/${chat.sparks[0].id}` : "#/");
  };
  return [
    iconButton("edit", "Rename chat", () => askToRename("Rename chat", chat.name, rename)),
    iconButton("trash", "Delete chat", () => askToDelete("Delete this chat?", `“${chat.name}” and its files will be gone for good.`, remove)),
  ];
}

/** @param {Wire.Spark} spark */
function welcome({ name, description, discipline }) {
  return emptyState(avatar(name), name, description ?? discipline ?? "Say hello to begin.");
}

/**
 * @param {HTMLElement} transcript
 * @param {Composer} composer
 * @param {ContextPanel} panel
 */
function layOut(transcript, composer, panel) {
  const conversation = el("div", { class: "conversation" }, transcript, composer.element);
  acceptDrops(conversation, (files) => composer.attach(files));
  return el("div", { class: "chat" }, conversation, panel.element);
}
