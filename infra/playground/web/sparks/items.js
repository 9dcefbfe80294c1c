// The list of a spark's knowledge, which follows each item until it is ready or has failed.

import { call, path, pause, read } from "../api/client.js";
import { download } from "../api/files.js";
import { iconButton } from "../ui/controls.js";
import { askToDelete, openDialog } from "../ui/dialog.js";
import { el, reconcile } from "../ui/dom.js";
import { asSentence, clip, count, dotted, when } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { PagedList } from "../ui/paged-list.js";
import { badge, rowText } from "../ui/rows.js";

/** @import { Upload, UploadQueue } from "./upload-queue.js" */

const FIRST_POLL_PAUSE = 400;
const LONGEST_POLL_PAUSE = 3000;
const STATUS_LABELS = { pending: "Indexing", ready: "Ready", failed: "Failed" };

export class Items {
  #uploadList = el("ul", { class: "rows", "aria-label": "Uploads" });
  /** @type {WeakMap<Upload, {error?: string, row: HTMLElement}>} */
  #uploadRows = new WeakMap();
  #isPolling = false;
  #address;
  #queue;
  #signal;
  #onDelete;

  /**
   * @param {string} address of the spark's knowledge
   * @param {UploadQueue} queue
   * @param {AbortSignal} signal
   * @param {(item: Wire.Item) => void} onDelete
   */
  constructor(address, queue, signal, onDelete) {
    this.#address = address;
    this.#queue = queue;
    this.#signal = signal;
    this.#onDelete = onDelete;
    this.list = new PagedList({
      address, signal, label: "Knowledge", emptyText: "Nothing here yet. The spark answers from its system prompt alone.",
      row: (/** @type {Wire.Item} */ item) => this.#itemRow(item),
      onShow: () => {
        queue.release(this.list.entries.filter(({ status }) => status !== "pending"));
        void this.#poll();
      },
    });
    const heading = el("div", { class: "section-head" }, el("h2", {}, "Items"), this.list.searchBox("Find by name"));
    this.element = el("div", { class: "items", tabindex: -1 }, heading, this.#uploadList, this.list.element);

    queue.addEventListener("change", () => this.#showUploads(), { signal });
    queue.addEventListener("added", (event) => {
      const { detail } = /** @type {CustomEvent} */ (event);
      if (detail.address === address) this.#showNew(detail.item);
    }, { signal });
    this.#showUploads();
  }

  /** @param {object} body names the text or the link */
  async add(body) {
    this.#showNew((await call("POST", this.#address, { body })).data);
  }

  /** @param {Wire.Item} item */
  #showNew(item) {
    if (!this.list.entries.some(({ id }) => id === item.id)) this.list.prepend(item);
  }

  #showUploads() {
    reconcile(this.#uploadList, this.#queue.uploads.filter(({ address }) => address === this.#address).map((upload) => {
      const known = this.#uploadRows.get(upload);
      const row = known && known.error === upload.error ? known.row : this.#uploadRow(upload);
      this.#uploadRows.set(upload, { error: upload.error, row });
      return row;
    }));
  }

  /** @param {Upload} upload */
  #uploadRow(upload) {
    const { name, error } = upload;
    if (!error) return el("li", {}, icon("file"), rowText(name, null), badge("pending", "Uploading"));
    return el("li", {}, icon("file"), rowText(name, error), badge("failed", "Failed"),
      (upload.file ?? upload.path) && iconButton("redo", `Retry ${name}`, () => this.#queue.retry(upload)),
      iconButton("close", `Dismiss ${name}`, () => this.#queue.remove(upload)));
  }

  /** @param {Wire.Item} item */
  #itemRow(item) {
    const name = item.title ?? item.link ?? item.fileName ?? (item.excerpt ? clip(item.excerpt, 80) : "Untitled text");
    const address = this.#address + path`/${item.id}`;
    const remove = async () => {
      await call("DELETE", address);
      this.#queue.release([item]);
      this.#onDelete(item);
      await this.list.refresh();
    };
    const view = async () => {
      const source = await download((await read(`${address}/source`)).url);
      openDialog(name, el("p", { class: "plain", dir: "auto" }, await source.text()));
    };
    return el("li", {}, icon(item.link ? "link" : "file"), rowText(name, detailsOf(item)),
      item.status === "ready" && !item.link && !item.path && iconButton("book", `Read ${name}`, view),
      badge(item.status, STATUS_LABELS[item.status]),
      iconButton("trash", `Delete ${name}`, () => askToDelete("Delete this item?", `“${name}” will never be cited again.`, remove)));
  }

  /** A read that fails is shown by the list, and does not end the polling. */
  async #poll() {
    if (this.#isPolling) return;
    this.#isPolling = true;
    const isPending = () => !this.#signal.aborted && this.list.entries.some(({ status }) => status === "pending");
    for (let wait = FIRST_POLL_PAUSE; isPending(); wait = Math.min(wait * 1.5, LONGEST_POLL_PAUSE)) {
      await pause(wait);
      await this.list.refresh();
    }
    this.#isPolling = false;
  }
}

/** @param {Wire.Item} item */
function detailsOf({ status, error, link, title, passages, createdAt }) {
  if (error) return asSentence(error) + (status === "pending" ? " Trying again, up to four times in all." : "");
  if (status === "pending" && link) return "Waiting for the site. If it sends nothing, this fails in 40 seconds.";
  return dotted(status === "ready" && count(passages, "passage"), when(createdAt), title && link);
}
