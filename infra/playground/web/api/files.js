// Moves files to and from the bucket, by signed links.

import { call, request, withQuery } from "./client.js";

export const MAX_MEGABYTES = 50;

/**
 * Turns a signed link into an address on this origin. The server signs with the
 * address that it listens on, and the page may be open under another name.
 * @param {string} link
 */
export function onThisOrigin(link) {
  const { pathname, search } = new URL(link);
  return pathname + search;
}

/**
 * @param {File} file
 * @returns {Promise<Wire.AttachedFile>}
 */
export async function upload(file) {
  if (file.size === 0) throw new Error("The file is empty.");
  if (file.size > MAX_MEGABYTES * 2 ** 20) throw new Error(`The file is larger than ${MAX_MEGABYTES} MB.`);
  const body = { name: file.name, size: file.size, type: file.type || undefined };
  const { data: ticket } = await call("POST", "/api/v1/uploads", { body });
  await request(ticket.method, onThisOrigin(ticket.url), { file, headers: ticket.headers, isOpen: true });
  return { name: file.name, path: ticket.path };
}

/**
 * Deletes uploads that have served their turn. A chat and a knowledge item keep their own copies, and an
 * upload would outlast them and their end user's erasure. The user has nothing to do about a failure.
 * @param {{path?: string}[]} files
 */
export async function deleteUploads(files) {
  for (const { path } of files) {
    if (path) await call("DELETE", withQuery("/api/v1/uploads", { path })).catch(() => {});
  }
}

/** @param {string} link */
export async function download(link) {
  return (await request("GET", onThisOrigin(link), { isOpen: true })).blob();
}

/**
 * Uploads a message's files anew, for a branch that repeats it. The chat's own
 * copies have no path, and the server will not fetch from its own address.
 * @param {Wire.StoredFile[]} files those that were never kept are left out
 */
export function uploadAgain(files) {
  const again = async (/** @type {string} */ url, /** @type {Wire.StoredFile} */ { name, type }) =>
    upload(new File([await download(url)], name, { type }));
  return Promise.all(files.flatMap((file) => (file.url ? [again(file.url, file)] : [])));
}
