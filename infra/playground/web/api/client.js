// Every request of the playground goes through here, and into the log of calls.

import { load } from "../saved.js";
import { record } from "./log.js";

/**
 * @typedef {object} Options
 * @property {unknown} [body] sent as JSON
 * @property {unknown} [shownBody] stands for a body with a secret in the log
 * @property {File} [file] sent as it is
 * @property {Record<string, string>} [headers]
 * @property {boolean} [isOpen] the address needs no key
 * @property {AbortSignal} [signal]
 */

/** @typedef {Record<string, string | number | null | undefined>} Query */

/** A refusal or failure that the server reported. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {{message?: string, code?: string, requestId?: string, request_id?: string}} body
   * @param {number} [retryAfter] in seconds
   */
  constructor(status, body, retryAfter = 0) {
    super(body.message ?? `The server answered ${status}.`);
    this.status = status;
    this.code = body.code;
    this.requestId = body.requestId ?? body.request_id;
    this.retryAfter = retryAfter;
  }
}

/**
 * A template tag that keeps each value within its own part of an address.
 * @param {TemplateStringsArray} parts
 * @param {(string | number)[]} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(String(value).toWellFormed())));
}

/**
 * An address with those of the parameters that have a value, since the API refuses an empty filter.
 * @param {string} address without a query
 * @param {Query} query
 */
export function withQuery(address, query) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [path`${name}=${value}`] : []));
  return given.length > 0 ? `${address}?${given.join("&")}` : address;
}

/**
 * Gives the response if it is a success, and throws otherwise. It waits out the account's rate limit.
 * @param {string} method
 * @param {string} address on this origin
 * @param {Options} [options]
 */
export async function request(method, address, options = {}) {
  for (;;) {
    try {
      return await requestOnce(method, address, options);
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "rate_limited" && error.retryAfter > 0)) throw error;
      dispatchEvent(new CustomEvent("ratelimited", { detail: error.retryAfter }));
      await pause(error.retryAfter * 1000, options.signal);
    }
  }
}

/**
 * @param {string} method
 * @param {string} address
 * @param {Options} options
 */
async function requestOnce(method, address, { body, shownBody, file, headers: extra, isOpen, signal }) {
  const json = body === undefined ? undefined : JSON.stringify(body);
  const headers = { ...(json && { "Content-Type": "application/json" }), ...extra };
  const finish = record({ method, url: location.origin + address, headers, json: JSON.stringify(shownBody ?? body), fileName: file?.name, isOpen });
  const sent = new Headers(headers);
  if (!isOpen) sent.set("Authorization", bearer());

  let response;
  try {
    response = await fetch(address, { method, headers: sent, body: json ?? file, signal });
  } catch (cause) {
    finish(0);
    signal?.throwIfAborted();
    throw new Error("The server cannot be reached. Is parley dev still running?", { cause });
  }
  finish(response.status);
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("keyrefused"));
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem, Number(response.headers.get("Retry-After")));
}

/** A header holds bytes, and a key from PARLEY_DEV_KEY may be any text. */
function bearer() {
  return `Bearer ${String.fromCharCode(...new TextEncoder().encode(load("key")))}`;
}

/**
 * Gives the body of a successful call.
 * @param {string} method
 * @param {string} address
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function call(method, address, options) {
  const response = await request(method, address, options);
  return response.status === 204 ? undefined : response.json();
}

/**
 * Gives the `data` of a GET.
 * @param {string} address
 * @param {AbortSignal} [signal]
 */
export async function read(address, signal) {
  return (await call("GET", address, { signal })).data;
}

/**
 * Gives one page of a list.
 * @param {string} address without a query
 * @param {Query} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<Wire.Page<any>>}
 */
export function readPage(address, query, signal) {
  return call("GET", withQuery(address, query), { signal });
}

/**
 * Gives all the pages of a list.
 * @param {string} address without a query
 * @param {Query} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<any[]>}
 */
export async function readAll(address, query, signal) {
  const entries = [];
  let cursor = null;
  do {
    const page = await readPage(address, { ...query, limit: 100, cursor }, signal);
    entries.push(...page.data);
    cursor = page.nextCursor;
  } while (cursor);
  return entries;
}

/** crypto.randomUUID is missing where the page is served over plain HTTP to another machine. */
export function randomId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Waits between two polls, and throws if the signal has ended them.
 * @param {number} milliseconds
 * @param {AbortSignal} [signal]
 */
export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal?.throwIfAborted();
}
