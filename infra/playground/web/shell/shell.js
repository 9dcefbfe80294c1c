// The frame around every page, and the way from an address to its page.

import { ApiError, read } from "../api/client.js";
import { DraftFiles } from "../chat/draft-files.js";
import { chatPage, newChatPage } from "../chat/pages.js";
import { newPanelPage } from "../panels/new-panel.js";
import { panelPage, panelsPage } from "../panels/pages.js";
import { sparksSource } from "../sparks/access.js";
import { feedbackPage } from "../sparks/feedback.js";
import { knowledgePage } from "../sparks/knowledge.js";
import { newSparkPage, settingsPage } from "../sparks/settings.js";
import { UploadQueue } from "../sparks/upload-queue.js";
import { threadPage, threadsPage } from "../threads/pages.js";
import { el, fill } from "../ui/dom.js";
import { emptyState, failure, loading, messageOf, toast } from "../ui/feedback.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { header } from "./header.js";
import { Sidebar } from "./sidebar.js";

/**
 * @typedef {object} Visit one stay on a page
 * @property {string} id of what the address names
 * @property {string} [partId] of what it names within that
 * @property {Wire.Account} account
 * @property {AbortSignal} signal ends with the stay
 * @property {Sidebar} sidebar
 * @property {UploadQueue} uploads
 * @property {(id: string) => DraftFiles} draftFilesOf a chat, or a spark before there is a chat
 * @property {(hash: string) => Promise<void>} go shows a page anew, even if it is this one. A form that waits for it cannot be sent twice.
 */

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {HTMLElement} header
 * @property {HTMLElement} body
 * @property {HTMLElement} [focus] takes the focus, in place of the page as a whole
 */

/** @type {[RegExp, (visit: Visit) => Promise<Page>][]} */
const ROUTES = [
  [/^#\/sparks\/new$/, newSparkPage],
  [/^#\/sparks\/([\w-]+)$/, newChatPage],
  [/^#\/sparks\/([\w-]+)\/knowledge$/, knowledgePage],
  [/^#\/sparks\/([\w-]+)\/feedback$/, feedbackPage],
  [/^#\/sparks\/([\w-]+)\/settings$/, settingsPage],
  [/^#\/chats\/([\w-]+)(?:\/(\w+))?$/, chatPage],
  [/^#\/panels$/, panelsPage],
  [/^#\/panels\/new$/, newPanelPage],
  [/^#\/panels\/([\w-]+)$/, panelPage],
  [/^#\/threads$/, threadsPage],
  [/^#\/threads\/(\d+)$/, threadPage],
];

/** @param {Wire.Account} account */
export function startShell(account) {
  const sidebar = new Sidebar(account);
  const uploads = new UploadQueue();
  /** @type {Map<string, DraftFiles>} */
  const drafts = new Map();
  const draftFilesOf = (/** @type {string} */ id) => {
    const files = drafts.get(id) ?? new DraftFiles(id);
    drafts.set(id, files);
    return files;
  };
  const main = el("main", { class: "main", tabindex: -1 }, loading("Loading…"));
  let stay = new AbortController();

  const go = (/** @type {string} */ hash) => {
    if (location.hash !== hash) history.pushState(null, "", hash);
    return show();
  };

  async function show() {
    stay.abort();
    stay = new AbortController();
    const { signal } = stay;
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    // The page before stays in sight meanwhile, so that a quick load does not flash.
    main.ariaBusy = "true";
    const page = await open({ account, signal, sidebar, uploads, draftFilesOf, go }).catch((error) => errorPage(error, show));
    if (signal.aborted) return;
    main.ariaBusy = null;
    document.title = `${page.title} · Parley`;
    fill(main, page.header, page.body);
    sidebar.showPlace();
    // On a phone, focusing a field would raise the keyboard over the page.
    ((matchMedia("(pointer: fine)").matches && page.focus) || main).focus();
  }

  fill(document.body, el("div", { class: "shell" },
    el("button", { class: "button skip", onclick: () => main.focus() }, "Skip to the page"),
    sidebar.element,
    main));
  addEventListener("hashchange", show);
  addEventListener("keyrefused", () => location.reload());
  addEventListener("ratelimited", (event) => {
    toast(`Your account is at its rate limit. Going on in ${count(/** @type {CustomEvent} */ (event).detail, "second")}.`);
  });
  void show();
}

/**
 * @param {Omit<Visit, "id">} visit
 * @returns {Promise<Page>}
 */
async function open(visit) {
  for (const [pattern, page] of ROUTES) {
    const match = pattern.exec(location.hash);
    if (match) return page({ ...visit, id: match[1] ?? "", partId: match[2] });
  }
  /** @type {Wire.Spark[]} */
  const [newest] = await read(sparksSource(visit.account).address, visit.signal);
  if (newest) {
    history.replaceState(null, "", `#/sparks/${newest.id}`);
    return open(visit);
  }
  const create = visit.account.scope === "full" && el("a", { class: "button primary", href: "#/sparks/new" }, "Create a spark");
  return plainPage("Welcome", emptyState(icon("spark"), "No sparks yet", "A spark is a persona: a name, a system prompt and its knowledge.", create));
}

/**
 * @param {unknown} error
 * @param {() => unknown} retry
 */
function errorPage(error, retry) {
  const home = el("a", { class: "button", href: "#/" }, "Back to the start");
  switch (error instanceof ApiError && error.status) {
    case 403:
      return plainPage("Not allowed", emptyState(icon("spark"), "This is closed to you", messageOf(error), home));
    case 404:
      return plainPage("Not found", emptyState(icon("spark"), messageOf(error).replace(/\.$/, ""), "It may have been deleted.", home));
    default:
      return plainPage("Something went wrong", failure(error, retry));
  }
}

/**
 * @param {string} title
 * @param {HTMLElement} content
 * @returns {Page}
 */
function plainPage(title, content) {
  return { title, header: header({ title }), body: el("div", { class: "page" }, content) };
}
