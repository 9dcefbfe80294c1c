// Words for numbers and times.

/** @param {number} number */
export function figure(number) {
  return number.toLocaleString("en");
}

/**
 * @param {number} number
 * @param {string} noun takes an s in the plural
 */
export function count(number, noun) {
  return `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * The time of day for today, and otherwise the date.
 * @param {string | number} time
 */
export function when(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}

/**
 * Shortens text to one line.
 * @param {string} text
 * @param {number} length
 */
export function clip(text, length) {
  const letters = [...text.trim().replace(/\s+/g, " ")];
  return letters.slice(0, length).join("") + (letters.length > length ? "…" : "");
}

/**
 * One of the API's messages, which may begin with a field's name, as a sentence.
 * @param {string} message
 */
export function asSentence(message) {
  const words = message.replace(/^[a-z]+([A-Z][a-z]+)+\b/, (name) => name.replace(/[A-Z]/g, " $&").toLowerCase());
  return words.charAt(0).toUpperCase() + words.slice(1) + (/[.?!]$/.test(words) ? "" : ".");
}

/** @param {(string | false | null | undefined)[]} parts */
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}
