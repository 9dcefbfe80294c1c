// The files of a message that is being written. They go on uploading whichever page is on show.
//
// They are saved. A reload loses the bytes of those under way, which then show as failed.

import { deleteUploads, upload } from "../api/files.js";
import { load, save } from "../saved.js";
import { messageOf } from "../ui/feedback.js";

/**
 * @typedef {object} Attachment
 * @property {string} name
 * @property {string} [path] once it is uploaded
 * @property {string} [error] why it was not
 */

const MAX_FILES = 20;

/** Dispatches "change". */
export class DraftFiles extends EventTarget {
  /** @type {Attachment[]} */
  all;
  /** @type {Map<Attachment, Promise<void>>} */
  #uploading = new Map();
  #storageName;

  /** @param {string} id of the chat, or of the spark before there is a chat */
  constructor(id) {
    super();
    this.#storageName = `files.${id}`;
    this.all = load(this.#storageName) ?? [];
    for (const lost of this.all.filter(({ path }) => !path)) lost.error ??= "The page was reloaded before this was uploaded. Attach it again.";
    addEventListener("beforeunload", (event) => this.#uploading.size > 0 && event.preventDefault());
  }

  /** @param {File[]} files each takes the place of a failed one of its name */
  add(files) {
    const others = this.all.filter(({ name, error }) => !error || !files.some((file) => file.name === name));
    if (others.length + files.length > MAX_FILES) throw new Error(`A message can have at most ${MAX_FILES} files, so none of these was attached.`);
    const added = files.map((file) => {
      const attachment = { name: file.name };
      this.#uploading.set(attachment, this.#upload(file, attachment));
      return attachment;
    });
    this.set([...others, ...added]);
  }

  /** @param {Attachment} attachment */
  remove(attachment) {
    this.set(this.all.filter((other) => other !== attachment));
    const uploaded = this.#uploading.get(attachment) ?? Promise.resolve();
    this.#uploading.delete(attachment);
    void uploaded.then(() => deleteUploads([attachment]));
  }

  /** @param {Attachment[]} attachments */
  set(attachments) {
    this.all = attachments;
    save(this.#storageName, attachments);
    this.dispatchEvent(new Event("change"));
  }

  /** @returns {Wire.AttachedFile[]} */
  uploaded() {
    return this.all.flatMap(({ name, path }) => (path ? [{ name, path }] : []));
  }

  /** Waits for the uploads, and throws if one has failed. */
  async finish() {
    while (this.#uploading.size > 0) await Promise.race(this.#uploading.values());
    if (this.all.some(({ error }) => error)) throw new Error("Remove the files that failed, or attach them again.");
  }

  /**
   * @param {File} file
   * @param {Attachment} attachment
   */
  async #upload(file, attachment) {
    try {
      attachment.path = (await upload(file)).path;
    } catch (error) {
      attachment.error = messageOf(error);
    }
    this.#uploading.delete(attachment);
    this.set(this.all);
  }
}
