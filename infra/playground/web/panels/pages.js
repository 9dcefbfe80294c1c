// The pages that list panels and groups, and show one panel.

import { call, path, read, request } from "../api/client.js";
import { header } from "../shell/header.js";
import { requireFullKey } from "../sparks/access.js";
import { iconButton } from "../ui/controls.js";
import { askToDelete } from "../ui/dialog.js";
import { el, fill } from "../ui/dom.js";
import { hint } from "../ui/feedback.js";
import { count, dotted, when } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { PagedList } from "../ui/paged-list.js";
import { rowText } from "../ui/rows.js";
import { askForm } from "./ask.js";
import { savedGroups } from "./groups.js";
import { resultCard } from "./result.js";

/** @import { Page, Visit } from "../shell/shell.js" */

const PANELS = "/api/v1/panels";

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function panelsPage({ account, signal }) {
  requireFullKey(account);
  const row = (/** @type {Wire.Panel} */ { id, name, groups, messageCount, updatedAt }) =>
    el("li", {}, icon("chart"), rowText(name, dotted(count(groups.length, "group"), count(messageCount / 2, "question"), when(updatedAt)), `#/panels/${id}`));
  const list = new PagedList({ address: PANELS, signal, label: "Panels", emptyText: "No panels yet.", row });
  const [groups] = await Promise.all([savedGroups(signal, () => list.refresh()), list.refresh()]);
  const create = el("a", { class: "button primary", href: "#/panels/new" }, "New panel");
  return {
    title: "Panels",
    header: header({ title: "Panels", subtitle: "Ask many sparks one question", actions: [create] }),
    body: el("div", { class: "page" }, list.element, groups),
  };
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function panelPage({ id, account, signal, go }) {
  requireFullKey(account);
  const address = PANELS + path`/${id}`;
  const results = el("div", { class: "items" });
  const showResults = async () => {
    /** @type {Wire.Panel} */
    const current = await read(address, signal);
    const cards = current.messages.flatMap(({ metadata }) => (metadata ? [resultCard(metadata.outputData, current)] : []));
    fill(results, cards.reverse(), current.messageCount > current.messages.length && hint("Earlier questions are in the CSV export."));
    return current;
  };
  const panel = await showResults();

  const exportCsv = async () => {
    const href = URL.createObjectURL(await (await request("GET", `${address}/export`)).blob());
    el("a", { href, download: `${panel.name}.csv` }).click();
    URL.revokeObjectURL(href);
  };
  const remove = () => call("DELETE", address).then(() => go("#/panels"));
  const actions = [
    iconButton("download", "Export as CSV", exportCsv),
    iconButton("trash", "Delete panel", () => askToDelete("Delete this panel?", `“${panel.name}” and its answers will be gone for good.`, remove)),
  ];
  const asking = askForm(address, signal, showResults);
  return {
    title: panel.name,
    header: header({ title: panel.name, subtitle: dotted(...panel.groups.map((group) => `${group.name} (${group.sparkCount})`)), actions }),
    body: el("div", { class: "page" }, asking, results),
    focus: asking.querySelector("textarea") ?? undefined,
  };
}
