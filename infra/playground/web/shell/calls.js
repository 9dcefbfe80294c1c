// The dialog that gives the page's calls as curl commands.

import { asCurl, KEY_VARIABLE, shellQuote } from "../api/curl.js";
import { recentCalls } from "../api/log.js";
import { load } from "../saved.js";
import { copyButton } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { hint } from "../ui/feedback.js";

/** @import { Entry } from "../api/log.js" */

export function openCalls() {
  const dialog = openDialog("API calls",
    keyHint("What this page has sent, newest first. The commands read"),
    el("ul", { class: "calls" }, recentCalls().map(row)));
  dialog.classList.add("wide");
}

/**
 * Says where a command finds the key, and offers to copy the line that puts it there.
 * @param {string} start of the sentence
 */
export function keyHint(start) {
  return el("div", { class: "key-hint" },
    hint(`${start} your key from `, el("code", {}, `$${KEY_VARIABLE}`), "."),
    copyButton("Copy the line that sets it", `export ${KEY_VARIABLE}=${shellQuote(load("key"))}`, true));
}

/** @param {Entry} entry */
function row(entry) {
  const { method, url, status } = entry;
  const command = asCurl(entry);
  const tone = status === undefined ? "pending" : status >= 200 && status < 300 ? "ready" : "failed";
  return el("li", {},
    el("details", {},
      el("summary", {},
        el("span", { class: "method", "data-method": method }, method),
        el("code", { class: "one-line" }, shortPath(url)),
        el("span", { class: `badge ${tone}` }, status === undefined ? "waiting" : String(status || "no answer"))),
      el("pre", { tabindex: 0 }, command)),
    copyButton("Copy as curl", command));
}

/**
 * The path with the usual prefix and its ids left out, since they push its telling end out of sight.
 * @param {string} url
 */
function shortPath(url) {
  return new URL(url).pathname.replace("/api/v1", "").replace(/(msg_)?[\da-f-]{32,}/g, "…");
}
