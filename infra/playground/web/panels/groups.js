// The saved groups of sparks, which several panels can have.

import { call, path, read, readAll } from "../api/client.js";
import { button, checkbox, field, iconButton, nameInput, submitButton } from "../ui/controls.js";
import { ask, askToDelete } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { hint } from "../ui/feedback.js";
import { clip, count, dotted } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { PagedList } from "../ui/paged-list.js";
import { rowText } from "../ui/rows.js";

export const GROUPS = "/api/v1/groups";

/**
 * @param {AbortSignal} signal
 * @param {() => unknown} onDelete
 */
export async function savedGroups(signal, onDelete) {
  /** @type {PagedList<Wire.Group>} */
  const list = new PagedList({ address: GROUPS, signal, label: "Saved groups", emptyText: "No saved groups yet.", row });

  /** @param {Wire.Group} group */
  function row({ id, name, sparks }) {
    const address = GROUPS + path`/${id}`;
    const edit = async () => {
      const current = await read(address, signal);
      await askForGroup("Edit the group", current, signal, (body) => call("PUT", address, { body }).then(() => list.refresh()));
    };
    const remove = () => call("DELETE", address).then(() => Promise.all([list.refresh(), onDelete()]));
    const members = clip(sparks.flatMap((spark) => spark.name ?? []).join(", "), 80);
    return el("li", {}, icon("person"), rowText(name, dotted(count(sparks.length, "spark"), members)),
      iconButton("edit", `Edit ${name}`, edit),
      iconButton("trash", `Delete ${name}`, () => askToDelete("Delete this group?", `“${name}” will leave every panel. Its sparks and its earlier answers stay.`, remove)));
  }

  const add = () => askForGroup("New group", { name: "", sparks: [] }, signal, (body) => call("POST", GROUPS, { body }).then(() => list.refresh()));
  await list.refresh();
  return el("section", { class: "items divided" },
    el("div", { class: "section-head" }, el("h2", {}, "Saved groups"), button("New group", add)),
    hint("A change holds in every panel that has the group, from its next question."),
    list.element);
}

/**
 * @param {string} title
 * @param {Pick<Wire.Group, "name" | "sparks">} group
 * @param {AbortSignal} signal
 * @param {(changes: object) => Promise<unknown>} submit
 */
async function askForGroup(title, group, signal, submit) {
  const members = group.sparks.flatMap(({ id, name }) => (name ? [{ id, name }] : []));
  const memberIds = new Set(members.map(({ id }) => id));
  /** @type {Wire.Spark[]} */
  const sparks = await readAll("/api/v1/sparks", {}, signal);
  const others = sparks.filter(({ id }) => !memberIds.has(id));
  const choices = sparkChoices([...members, ...others], memberIds);
  const gone = group.sparks.length - members.length;
  const fields = [
    field("Name", nameInput(group.name)),
    el("fieldset", {}, el("legend", {}, "Sparks"), choices),
    gone > 0 && hint(`Saving takes out ${count(gone, "spark")} that you can no longer talk to.`),
  ];
  ask(title, fields, submitButton("Save"), async ({ name }) => {
    const sparkIds = chosenIn(choices);
    if (sparkIds.length === 0) throw new Error("Choose at least one spark.");
    const isSame = sparkIds.join() === group.sparks.map(({ id }) => id).join();
    await submit({ name: name === group.name ? undefined : name.trim(), sparkIds: isSame ? undefined : sparkIds });
  });
}

/**
 * @param {{id: string, name: string}[]} sparks
 * @param {Set<string>} [chosen]
 */
export function sparkChoices(sparks, chosen) {
  return el("div", { class: "choices" }, sparks.map(({ id, name }) => checkbox(name, "spark", chosen?.has(id), id)));
}

/**
 * The values of the boxes that are ticked.
 * @param {Element} element
 */
export function chosenIn(element) {
  return [...element.querySelectorAll("input")].filter((input) => input.checked).map((input) => input.value);
}
