// The page of a spark's knowledge: add to it, watch it, and search it.

import { call, path, randomId } from "../api/client.js";
import { MAX_MEGABYTES } from "../api/files.js";
import { sparkHeader } from "../shell/header.js";
import { citationCard } from "../ui/citations.js";
import { button, field, form, required, submitButton } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { el, fill } from "../ui/dom.js";
import { hint } from "../ui/feedback.js";
import { icon } from "../ui/icons.js";
import { acceptDrops, fileInput } from "../ui/pick-files.js";
import { readOwnSpark } from "./access.js";
import { Items } from "./items.js";

/** @import { Page, Visit } from "../shell/shell.js" */

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function knowledgePage(visit) {
  const spark = await readOwnSpark(visit);
  const address = path`/api/v1/sparks/${spark.id}/knowledge`;
  const search = passageSearch(address);
  const items = new Items(address, visit.uploads, visit.signal, search.removeItem);
  await items.list.refresh();
  const addFiles = (/** @type {File[]} */ files) => visit.uploads.add(address, files);
  const body = el("div", { class: "page" }, dropZone(items, addFiles), search.element, items.element);
  acceptDrops(body, addFiles);
  return { title: spark.name, header: sparkHeader(spark, "Knowledge"), body };
}

/**
 * @param {Items} items
 * @param {(files: File[]) => void} addFiles
 */
function dropZone(items, addFiles) {
  const picker = fileInput(addFiles);
  const addText = () => {
    // An item replaces the one with its externalId, so a text that is sent again after a lost reply is stored once.
    const externalId = randomId();
    ask("Add text", [
      field("Title", el("input", { name: "title", maxlength: 200, autocomplete: "off" }), "Optional. Citations show it."),
      field("Text", required(el("textarea", { name: "text", rows: 8 }))),
    ], submitButton("Add"), ({ title, text }) => items.add({ title: title || undefined, text, externalId }));
  };
  const addLink = () => ask("Add a link", [
    field("Address", el("input", { name: "link", type: "url", required: true, pattern: "https?:.*", title: "An http or https address", placeholder: "https://" }), "A page or a file. It is fetched once."),
  ], submitButton("Add"), ({ link }) => items.add({ link }));
  return el("div", { class: "drop-zone" },
    icon("upload"),
    el("h2", {}, "Drop files here"),
    hint(`PDF, Office, OpenDocument, HWPX, mail, CSV, text and images, up to ${MAX_MEGABYTES} MB each`),
    el("div", { class: "buttons" },
      picker,
      button("Choose files", () => picker.click(), { class: "button primary" }),
      button("Add text", addText),
      button("Add a link", addLink)));
}

/** @param {string} address of the spark's knowledge */
function passageSearch(address) {
  const results = el("div", { class: "results", "aria-live": "polite" });
  const input = required(el("input", { name: "query", type: "search", "aria-label": "Search the knowledge", placeholder: "Try a question" }));
  /** @type {Wire.Citation[]} */
  let found = [];
  const show = (/** @type {Wire.Citation[]} */ passages) => {
    found = passages;
    fill(results, found.map(citationCard));
  };
  input.addEventListener("input", () => input.value || show([]));
  const find = async (/** @type {Record<string, string>} */ { query }) => {
    show((await call("POST", `${address}/search`, { body: { query, limit: 5 } })).data);
    if (found.length === 0) fill(results, hint("No passage matches."));
  };
  return {
    element: el("search", {}, form(find, [input], [el("button", { class: "button" }, "Search")]), results),
    removeItem: (/** @type {Wire.Item} */ item) => show(found.filter(({ itemId }) => itemId !== item.id)),
  };
}
