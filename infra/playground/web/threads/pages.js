// The pages that browse threads. Their messages come from runs, made by other clients.

import { call, path } from "../api/client.js";
import { asCurl } from "../api/curl.js";
import { answer, question, toolDetails } from "../chat/messages.js";
import { keyHint } from "../shell/calls.js";
import { header } from "../shell/header.js";
import { button, codeBlock, iconButton } from "../ui/controls.js";
import { askToDelete, askToRename } from "../ui/dialog.js";
import { el, keepInPlace } from "../ui/dom.js";
import { emptyState } from "../ui/feedback.js";
import { dotted, when } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { Markdown } from "../ui/markdown.js";
import { rowText } from "../ui/rows.js";

/** @import { Page, Visit } from "../shell/shell.js" */

const THREADS = "/api/v2/cortex/threads";
const PAGE_SIZE = 50;

/** @param {Wire.Thread} thread */
function nameOf(thread) {
  return thread.thread_name.trim() || `Thread ${thread.thread_id}`;
}

/**
 * @param {string} address
 * @param {object} body
 */
function example(address, body) {
  const command = asCurl({ method: "POST", url: location.origin + address, headers: { "Content-Type": "application/json" }, json: JSON.stringify(body) });
  return [codeBlock(command, "shell", "Copy as curl"), keyHint("It reads")];
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function threadsPage({ signal }) {
  /** @type {Wire.Thread[]} */
  const threads = await call("GET", THREADS, { signal });
  const row = (/** @type {Wire.Thread} */ thread) => el("li", {},
    icon("thread"),
    rowText(nameOf(thread), dotted(thread.origin_application, when(thread.updated_on)), `#/threads/${thread.thread_id}`));
  const content = threads.length > 0
    ? el("ul", { class: "rows", "aria-label": "Threads" }, threads.map(row))
    : emptyState(icon("thread"), "No threads yet", "Clients of the Cortex API keep their conversations in threads. This makes one:",
      ...example(THREADS, { origin_application: "playground" }));
  return {
    title: "Threads",
    header: header({ title: "Threads", subtitle: "Conversations of the Cortex API" }),
    body: el("div", { class: "page" }, content),
  };
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function threadPage({ id, signal, go }) {
  const address = THREADS + path`/${id}`;
  // Only under /snowflake does a message come with its tool calls and results.
  /** @type {(query: string) => Promise<Wire.ThreadDescription>} */
  const describe = (query) => call("GET", `/snowflake${address}?${query}`, { signal });
  const [{ metadata: thread, messages }, { messages: [summary] }] =
    await Promise.all([describe(`page_size=${PAGE_SIZE}`), describe("message_type=compaction&page_size=1")]);

  const list = el("div", { class: "messages" });
  const scroller = el("section", { class: "transcript", "aria-label": "Messages", tabindex: 0 }, list);
  const prepend = (/** @type {Wire.ThreadMessage[]} */ page) => {
    list.prepend(...page.toReversed().map(threadMessage));
    const oldest = page.at(-1)?.message_id ?? 1;
    if (oldest === 1) return;
    const older = button("Show earlier messages", async () => {
      const earlier = await describe(`page_size=${PAGE_SIZE}&last_message_id=${oldest}`);
      keepInPlace(scroller, older.nextElementSibling ?? list, () => {
        older.remove();
        prepend(earlier.messages);
      });
      scroller.focus({ preventScroll: true });
    });
    list.prepend(older);
  };
  prepend(messages);
  if (messages.length === 0) list.append(emptyThread(thread));
  if (summary) {
    list.append(el("details", { class: "tool" },
      el("summary", {}, `Summary through #${summary.message_id}`), el("p", { class: "plain" }, contentOf(summary)[0].summary)));
  }

  const rename = (/** @type {string} */ name) => call("POST", address, { body: { thread_name: name } }).then(() => go(location.hash));
  const remove = () => call("DELETE", address).then(() => go("#/threads"));
  const actions = [
    iconButton("edit", "Rename thread", () => askToRename("Rename thread", thread.thread_name, rename)),
    iconButton("trash", "Delete thread", () => askToDelete("Delete this thread?", `“${nameOf(thread)}” will be gone for good.`, remove)),
  ];
  return {
    title: nameOf(thread),
    header: header({ title: nameOf(thread), subtitle: dotted(thread.thread_name && id, thread.origin_application), actions }),
    body: scroller,
  };
}

/** @param {Wire.Thread} thread */
function emptyThread(thread) {
  const messages = [{ role: "user", content: [{ type: "text", text: "Hello!" }] }];
  return emptyState(icon("thread"), "No messages yet", "Messages enter a thread through a run:",
    ...example("/api/v2/cortex/agent:run", { thread_id: thread.thread_id, parent_message_id: 0, messages }));
}

/**
 * A thread lists all its branches, so a message that starts one says from where.
 * @param {Wire.ThreadMessage} message
 */
function threadMessage(message) {
  const { message_id: id, parent_id: parent, role, created_on: time } = message;
  const content = contentOf(message);
  const text = content.map((item) => item.text ?? "").join("");
  const tools = content.flatMap(toolItem);
  const fork = (parent ?? 0) !== id - 1 && `branches from ${parent ? `#${parent}` : "the start"}`;
  const note = el("span", {}, dotted(`#${id}`, fork, when(time)));
  if (role === "assistant") return answer("Assistant", text && new Markdown().show(text), tools, el("footer", {}, note));
  return tools.length > 0 ? answer("Tool", tools, el("footer", {}, note)) : question(text, [], note);
}

/**
 * @param {Wire.ThreadMessage} message
 * @returns {Wire.ThreadContent[]}
 */
function contentOf(message) {
  return JSON.parse(message.message_payload).content;
}

/** @param {Wire.ThreadContent} item */
function toolItem({ tool_use: use, tool_result: result }) {
  if (use) return [toolDetails(`Called ${use.name}`, JSON.stringify(use.input, null, 2))];
  return result ? [toolDetails("Tool result", result.content.map((part) => part.text ?? JSON.stringify(part.json, null, 2)).join("\n"))] : [];
}
