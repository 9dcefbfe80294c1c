// What a panel answered, with a chart for each group.

import { el } from "../ui/dom.js";
import { hint } from "../ui/feedback.js";
import { asSentence, count } from "../ui/format.js";

const MOST_NAMES = 10;
const VALUE_LABELS = { scale: "Mean", categorical: "Most chosen", qualitative: "Main theme" };

/**
 * @param {Wire.PanelResult} result
 * @param {Wire.Panel} panel
 */
export function resultCard({ title, type, groups, failed, themesError }, panel) {
  return el("section", { class: "result", "aria-label": title },
    el("h2", { dir: "auto" }, title),
    failureNotes(failed, panel),
    themesError && el("p", { class: "note" }, `The answers could not be sorted into themes. ${asSentence(themesError)}`),
    el("div", { class: "charts" }, groups.map((group) => chart(group, VALUE_LABELS[type]))));
}

/**
 * A note for each cause, with the sparks that it kept from answering.
 * @param {Wire.PanelFailure[]} failed
 * @param {Wire.Panel} panel
 */
function failureNotes(failed, panel) {
  const names = new Map(panel.groups.flatMap(({ sparks }) => sparks.map(({ id, name }) => [id, name])));
  const byCause = Map.groupBy(failed, ({ code, error }) =>
    (code === "invalid_model_output" ? "The model gave no answer of the kind that was asked for." : asSentence(error)));
  return [...byCause].map(([cause, failures]) => {
    const named = failures.flatMap(({ sparkId }) => names.get(sparkId) ?? []);
    const who = named.length === failures.length && named.length <= MOST_NAMES ? named.join(", ") : count(failures.length, "spark");
    return el("p", { class: "note" }, `The figures leave out ${who}. ${cause}`);
  });
}

/**
 * A bar is its share of the group's answers, so groups of different sizes compare.
 * @param {Wire.GroupResult} result
 * @param {string} valueLabel
 */
function chart({ group, value, distribution, answers }, valueLabel) {
  const row = (/** @type {{value: string, count: number}} */ entry) => {
    const bar = el("span", { class: "bar" });
    bar.style.setProperty("--share", `${(100 * entry.count) / answers.length}%`);
    return el("tr", {}, el("th", { scope: "row", dir: "auto" }, el("span", {}, entry.value)), el("td", {}, bar), el("td", {}, String(entry.count)));
  };
  return el("figure", { "aria-label": group },
    el("figcaption", {}, el("h3", {}, group), hint(value === null ? "Nobody answered." : [`${valueLabel} `, el("b", {}, value)])),
    answers.length > 0 && [
      el("table", {}, el("tbody", {}, distribution.map(row))),
      el("details", {}, el("summary", {}, count(answers.length, "answer")),
        answers.map((answer) => el("div", { class: "card" },
          el("span", { class: "card-head" }, el("span", {}, answer.persona), el("b", {}, answer.value)), el("p", { class: "plain", dir: "auto" }, answer.message)))),
    ]);
}
