// The page for those who came without a key.

import { save } from "../saved.js";
import { brand, field, form, submitButton } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { failure, hint } from "../ui/feedback.js";

/**
 * @param {() => Promise<void>} start runs once a key is saved
 * @param {string} [refusal] why the last key will not do
 */
export function signInPage(start, refusal) {
  const input = el("input", { name: "key", type: "password", required: true, autocomplete: "off", placeholder: "minds_…" });
  const signIn = (/** @type {Record<string, string>} */ { key }) => {
    save("key", key.trim());
    return start();
  };
  queueMicrotask(() => input.focus());
  return el("main", { class: "sign-in" },
    brand(),
    el("h1", {}, "Sign in to the playground"),
    hint("Open the link that ", el("code", {}, "parley dev"), " printed, or paste a key. It is kept in this tab only."),
    form(signIn, [field("API key", input), refusal && failure(refusal)], [submitButton("Sign in")]),
    el("a", { href: "/reference" }, "Read the API reference"));
}
