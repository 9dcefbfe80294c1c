// What the browser tests share. browser_test.go starts the servers and runs them.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

/** @import { BrowserContextOptions, Page } from "playwright-core" */

/** @param {string} name */
export function variable(name) {
  const value = process.env[name];
  assert.ok(value, `${name} is not set; run these tests with make test-browser`);
  return value;
}

export const ORIGIN = variable("PARLEY_URL");
export const KEY = variable("PARLEY_KEY");
export const TIDES_PAGE = `${variable("MODEL_URL")}/tides`;
export const MISSING_PAGE = `${variable("MODEL_URL")}/missing`;

export const browser = await chromium.launch({
  executablePath: variable("CHROMIUM"),
  args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(() => browser.close());

/**
 * @typedef {object} Options
 * @property {RegExp} [expectedError] what the console may report
 * @property {BrowserContextOptions} [device]
 */

/**
 * A test on a signed-in page. It fails if the console has an error, a script
 * opens a dialog, or anything is asked of an address that the page has no business with.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} steps
 * @param {Options} [options]
 */
export function pageTest(name, steps, { expectedError, device } = {}) {
  void test(name, async (t) => {
    const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...device });
    t.after(() => context.close());
    const page = await context.newPage();
    /** @type {string[]} */
    const faults = [];
    page.on("console", (message) => message.type() === "error" && !expectedError?.test(message.text()) && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("dialog", (dialog) => {
      if (dialog.type() !== "beforeunload") faults.push(`a script ran: ${dialog.message()}`);
      void dialog.accept();
    });
    page.on("request", (request) => isProper(request.url()) || faults.push(`requested ${request.url()}`));
    await page.goto(`${ORIGIN}/#key=${encodeURIComponent(KEY)}`);
    try {
      await messageBox(page).waitFor();
      await steps(page);
    } finally {
      for (const fault of faults) t.diagnostic(fault);
    }
    assert.deepEqual(faults, []);
  });
}

/** @param {string} address */
function isProper(address) {
  const { origin, protocol, pathname } = new URL(address);
  return origin === ORIGIN && (protocol === "blob:" || /^\/($|reference$|playground\/|api\/|snowflake\/|_files\/)/.test(pathname));
}

/**
 * @typedef {object} Reply
 * @property {string} [text] streams word by word; § cites the first passage that the model was given
 * @property {number} [holdAfter] words
 * @property {number} [breakAfter] words
 * @property {boolean} [paints]
 * @property {string} [calls] a tool's name
 * @property {"length" | "content_filter"} [finish]
 * @property {number} [cached] tokens, which are half of the input
 */

/** The fake model. */
export const model = {
  /** @param {Reply[]} replies the last repeats */
  script: (...replies) => control("script", replies),
  release: () => control("release"),
  /** @returns {Promise<string[]>} the last message of each call since the script was set */
  asked: async () => (await control("asked")).json(),
};

/**
 * @param {string} command
 * @param {unknown} [body]
 */
async function control(command, body) {
  const response = await fetch(`${variable("MODEL_URL")}/${command}`, { method: "POST", body: JSON.stringify(body) });
  assert.equal(response.status, 200);
  return response;
}

/**
 * Calls the API as another client would.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {string} [key]
 * @returns {Promise<any>}
 */
export async function api(method, path, body, key = KEY) {
  const response = await fetch(ORIGIN + path, { method, headers: { Authorization: `Bearer ${key}` }, body: JSON.stringify(body) });
  assert.ok(response.ok, `${method} ${path} gave ${response.status}`);
  return response.headers.get("Content-Type")?.includes("json") ? response.json() : response.text();
}

/**
 * @param {object} [fields]
 * @returns {Promise<Wire.Spark>}
 */
export async function newSpark(fields) {
  return (await api("POST", "/api/v1/sparks", { name: "Guide", ...fields })).data;
}

/**
 * Makes a chat of the user's and the spark's messages in turn, opens it, and gives its path.
 * @param {Page} page
 * @param {string[]} texts
 * @param {object} [fields]
 */
export async function openChat(page, texts, fields) {
  const { data: chat } = await api("POST", "/api/v1/chats", { sparkId: "ada", name: "Prepared", ...fields });
  const messages = texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
  if (messages.length > 0) await api("POST", `/api/v1/chats/${chat.id}/import`, { messages });
  await page.goto(`${ORIGIN}/#/chats/${chat.id}`);
  await page.getByRole("main").getByText(chat.name).waitFor();
  return `/api/v1/chats/${chat.id}`;
}

/**
 * Signs in by a link, and waits for the first page.
 * @param {Page} page
 * @param {string} key
 */
export async function signIn(page, key) {
  await Promise.all([page.waitForEvent("load"), page.evaluate((hash) => void (location.hash = hash), `key=${encodeURIComponent(key)}`)]);
  await page.getByRole("heading", { level: 1 }).waitFor();
}

/**
 * Keeps back the page's requests to an address, and gives the function that lets them go.
 * @param {Page} page
 * @param {RegExp} address
 */
export async function holdRequests(page, address) {
  let release = () => {};
  const held = new Promise((resolve) => (release = () => resolve(undefined)));
  await page.route(address, (route) => held.then(() => route.fallback()));
  return release;
}

/**
 * Lets the next POST to an address reach the server, and loses its reply.
 * @param {Page} page
 * @param {RegExp} address
 */
export async function loseNextReply(page, address) {
  let isLost = false;
  await page.route(address, async (route) => {
    if (isLost || route.request().method() !== "POST") return route.fallback();
    isLost = true;
    await route.fetch();
    return route.abort();
  });
}

/**
 * @param {string} name
 * @param {string} text
 */
export function textFile(name, text) {
  return { name, mimeType: "text/plain", buffer: Buffer.from(text) };
}

/** @param {Page} page */
export function messageBox(page) {
  return page.getByRole("textbox", { name: "Message", exact: true });
}

/**
 * @param {Page} page
 * @param {string} text
 */
export async function send(page, text) {
  await messageBox(page).fill(text);
  await messageBox(page).press("Enter");
}

/**
 * Waits for a reply to be stored, and gives it.
 * @param {Page} page
 * @param {string} text
 */
export async function reply(page, text) {
  const article = page.getByRole("article").filter({ hasText: text, has: page.getByRole("button", { name: "Regenerate" }) });
  await article.waitFor();
  return article;
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function click(page, name) {
  const named = { name, exact: true };
  return page.getByRole("button", named).or(page.getByRole("link", named)).click();
}

/**
 * @param {Page} page
 * @returns {Promise<string[]>} the text of each message on screen
 */
export function transcript(page) {
  return page.locator("article :is(.bubble, .markdown)").allTextContents();
}

/**
 * Picks files through the button that opens the browser's chooser.
 * @param {Page} page
 * @param {string} buttonName
 * @param {{name: string, mimeType: string, buffer: Buffer}[]} files
 */
export async function choose(page, buttonName, ...files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), click(page, buttonName)]);
  await chooser.setFiles(files);
}
