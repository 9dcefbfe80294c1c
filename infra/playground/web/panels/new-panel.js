// The page that makes a panel, of saved groups and of groups of its own.

import { call, readAll } from "../api/client.js";
import { header } from "../shell/header.js";
import { requireFullKey } from "../sparks/access.js";
import { button, checkbox, field, form, iconButton, nameInput, submitButton } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { chosenIn, GROUPS, sparkChoices } from "./groups.js";

/** @import { Page, Visit } from "../shell/shell.js" */

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function newPanelPage({ account, signal, go }) {
  requireFullKey(account);
  /** @type {[Wire.Spark[], Wire.Group[]]} */
  const [sparks, groups] = await Promise.all([readAll("/api/v1/sparks", {}, signal), readAll(GROUPS, {}, signal)]);
  const saved = el("fieldset", {}, el("legend", {}, "Saved groups"),
    el("div", { class: "choices" }, groups.map((group) => checkbox(`${group.name} (${count(group.sparkCount, "spark")})`, "group", false, group.id))));
  const own = el("div", { class: "form" });
  const addButton = button("Add a group", () => own.appendChild(groupFields(sparks, addButton)).querySelector("input")?.focus());
  if (groups.length === 0) own.append(groupFields(sparks, addButton));

  const create = async () => {
    const groupConfigs = [...own.children].map((group) => ({ name: group.querySelector("input")?.value.trim(), sparkIds: chosenIn(group) }));
    const groupIds = chosenIn(saved);
    const empty = groupConfigs.find(({ sparkIds }) => sparkIds.length === 0);
    if (empty) throw new Error(`Choose at least one spark for “${empty.name}”.`);
    if (groupConfigs.length + groupIds.length === 0) throw new Error("A panel needs at least one group.");
    const { data: panel } = await call("POST", "/api/v1/panels", { body: { name: name.value.trim(), groupIds, groupConfigs } });
    await go(`#/panels/${panel.id}`);
  };
  const name = nameInput();
  return {
    title: "New panel",
    header: header({ title: "New panel", subtitle: "Groups of sparks that answer one question" }),
    body: el("div", { class: "page" }, form(create, [field("Name", name), groups.length > 0 && saved, own], [addButton, submitButton("Create panel")])),
    focus: name,
  };
}

/**
 * @param {Wire.Spark[]} sparks
 * @param {HTMLElement} next takes the focus when the group is removed
 */
function groupFields(sparks, next) {
  const name = Object.assign(nameInput(), { ariaLabel: "Group name", placeholder: "Group name" });
  const remove = iconButton("trash", "Remove the group", () => {
    element.remove();
    next.focus();
  });
  const element = el("fieldset", {}, el("legend", {}, "Group"),
    el("div", { class: "section-head" }, name, remove),
    sparkChoices(sparks));
  return element;
}
