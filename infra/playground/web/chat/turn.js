// A message on its way. It is saved with its Idempotency-Key until the answer
// is in, so that a retry, a reload or a return to the chat sends the very same
// request, and the model answers it once.

import { ApiError, call, path, pause, randomId, request } from "../api/client.js";
import { readEvents } from "../api/events.js";
import { load, save } from "../saved.js";

/** How often a stream that broke is picked up again before the user is asked. */
const RECONNECTS = 2;
const RECONNECT_PAUSE = 500;

/**
 * @typedef {object} Draft
 * @property {string} text
 * @property {Wire.AttachedFile[]} files
 */

/**
 * @typedef {object} Place
 * @property {string | null} after the message that the turn follows
 * @property {string} newestId the turn's own messages will be newer than this
 * @property {boolean} [isBranch] it must follow that message, and not the chat's newest
 * @property {"edit" | "regenerate"} [action] absent for a message from the composer
 * @property {string} [replaces] the question that the action is on
 */

/**
 * @typedef {object} Sending
 * @property {string} idempotencyKey
 * @property {Wire.Send} body
 * @property {string} [refusal] why the server failed it; it then waits for the user
 */

/** @typedef {Place & Sending} Turn */
/** @typedef {(text: string) => void} OnText is given all the text so far */

/**
 * @param {Draft} draft
 * @param {Place} place
 * @returns {Turn}
 */
export function newTurn({ text, files }, place) {
  return withChosenModel({
    ...place,
    idempotencyKey: randomId(),
    body: {
      content: text,
      stream: true,
      ...(files.length > 0 && { metadata: { attachedFiles: files } }),
      ...(place.isBranch && { parentMessageId: place.after ?? "root" }),
    },
  });
}

/**
 * The same turn, for the model that the composer now names. It keeps its key,
 * so the server refuses it if it has the turn already.
 * @param {Turn} turn
 * @returns {Turn}
 */
export function withChosenModel(turn) {
  const [provider, ...model] = (load("model") ?? "").split("/");
  return { ...turn, body: { ...turn.body, provider: provider || undefined, model: model.join("/") || undefined } };
}

/** @param {Turn} turn */
export function filesOf({ body }) {
  return body.metadata?.attachedFiles ?? [];
}

/**
 * @param {string} chatId
 * @returns {Turn | undefined}
 */
export function savedTurn(chatId) {
  return load(`turn.${chatId}`);
}

/**
 * @param {string} chatId
 * @param {Turn | undefined} turn
 */
export function saveTurn(chatId, turn) {
  save(`turn.${chatId}`, turn);
}

/**
 * Sends a turn, and gives its text once it is stored.
 * @param {string} chatId
 * @param {Turn} turn
 * @param {OnText} onText
 * @param {AbortSignal} signal
 */
export async function runTurn(chatId, turn, onText, signal) {
  for (let attempt = 0; attempt <= RECONNECTS; attempt++) {
    if (attempt > 0) await pause(RECONNECT_PAUSE, signal);
    const content = await readReply(await post(chatId, turn, signal), onText);
    if (content !== undefined) return content;
  }
  throw new Error("The connection broke before the reply was complete.");
}

/**
 * Returns once the chat has no running turn, whoever began it, and reports whether it had one.
 * @param {string} chatId
 * @param {OnText} onText
 * @param {AbortSignal} signal
 */
export async function followTurn(chatId, onText, signal) {
  for (let wasRunning = false; ; wasRunning = true) {
    const response = await request("GET", path`/api/v1/chats/${chatId}/stream`, { signal });
    if (response.status === 204) return wasRunning;
    onText("");
    // A turn that fails has ended too, and is its sender's to report.
    if ((await readReply(response, onText).catch(() => "")) !== undefined) return true;
    await pause(RECONNECT_PAUSE, signal);
  }
}

/** @param {string} chatId */
export async function stopTurn(chatId) {
  try {
    await call("POST", path`/api/v1/chats/${chatId}/cancel`);
  } catch (error) {
    // The turn may have ended by itself just now.
    if (!(error instanceof ApiError && error.status === 409)) throw error;
  }
}

/**
 * Gives nothing if the connection broke.
 * @param {Response} response
 * @param {OnText} onText
 * @returns {Promise<string | undefined>}
 */
async function readReply(response, onText) {
  let text = "";
  for await (const { name, data } of readEvents(response)) {
    if (name === "done") return data.content;
    if (name === "error") throw new ApiError(data.statusCode, data);
    text += data.text;
    onText(text);
  }
  return undefined;
}

/**
 * Waits while the chat is busy with another turn.
 * @param {string} chatId
 * @param {Turn} turn
 * @param {AbortSignal} signal
 */
async function post(chatId, { body, idempotencyKey }, signal) {
  for (;;) {
    try {
      return await request("POST", path`/api/v1/chats/${chatId}/messages`, { body, headers: { "Idempotency-Key": idempotencyKey }, signal });
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409 && error.retryAfter > 0)) throw error;
      await pause(error.retryAfter * 1000, signal);
    }
  }
}
