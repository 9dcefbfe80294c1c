// Files on their way into sparks' knowledge. They go up one at a time, whichever page is on show.
//
// The queue is saved. A reload loses the bytes, but not the word of which files did not get there.

import { call, readAll } from "../api/client.js";
import { deleteUploads, upload } from "../api/files.js";
import { load, save } from "../saved.js";
import { messageOf, toast } from "../ui/feedback.js";

/**
 * @typedef {object} Upload
 * @property {string} address of the spark's knowledge
 * @property {string} name
 * @property {File} [file] absent after a reload
 * @property {string} [path] once the bytes are up
 * @property {string} [error]
 */

/** Dispatches "change", and "added" with the address and the new item. */
export class UploadQueue extends EventTarget {
  /** @type {Upload[]} */
  uploads = load("uploads") ?? [];
  /** @type {Set<string>} the paths of this tab's uploads, which their items need until they have been read */
  #needed = new Set(load("uploads.needed"));
  #isWorking = false;

  constructor() {
    super();
    for (const lost of this.uploads.filter(({ path }) => !path)) lost.error ??= "The page was reloaded before this was sent. Add it again.";
    addEventListener("beforeunload", (event) => this.#isWorking && event.preventDefault());
    void this.#work();
  }

  /**
   * @param {string} address
   * @param {File[]} files
   */
  add(address, files) {
    this.uploads.push(...files.map((file) => ({ address, name: file.name, file })));
    void this.#work();
  }

  /** @param {Upload} failed */
  retry(failed) {
    delete failed.error;
    void this.#work();
  }

  /** @param {Upload} entry */
  remove(entry) {
    this.uploads = this.uploads.filter((other) => other !== entry);
    this.#changed();
  }

  /** @param {Wire.Item[]} items that have been read, have failed or are deleted */
  release(items) {
    const spent = items.flatMap(({ path }) => (path && this.#needed.delete(path) ? [{ path }] : []));
    save("uploads.needed", [...this.#needed]);
    void deleteUploads(spent);
  }

  async #work() {
    this.#changed();
    if (this.#isWorking) return;
    this.#isWorking = true;
    for (let next; (next = this.uploads.find(({ error }) => !error)); ) await this.#send(next);
    this.#isWorking = false;
  }

  /** @param {Upload} entry */
  async #send(entry) {
    try {
      const item = (await this.#findAdded(entry)) ?? (await this.#addItem(entry));
      this.dispatchEvent(new CustomEvent("added", { detail: { address: entry.address, item } }));
      this.remove(entry);
    } catch (error) {
      entry.error = messageOf(error);
      toast(`${entry.name} was not added to the knowledge. ${entry.error}`);
      this.#changed();
    }
  }

  /**
   * The item of an earlier attempt whose reply was lost.
   * @param {Upload} entry
   * @returns {Promise<Wire.Item | undefined>}
   */
  async #findAdded({ address, path }) {
    return path ? (await readAll(address, {})).find((item) => item.path === path) : undefined;
  }

  /** @param {Upload} entry */
  async #addItem(entry) {
    if (entry.file && !entry.path) {
      entry.path = (await upload(entry.file)).path;
      save("uploads.needed", [...this.#needed.add(entry.path)]);
    }
    this.#changed();
    return (await call("POST", entry.address, { body: { path: entry.path } })).data;
  }

  #changed() {
    save("uploads", this.uploads.map((entry) => ({ ...entry, file: undefined })));
    this.dispatchEvent(new Event("change"));
  }
}
