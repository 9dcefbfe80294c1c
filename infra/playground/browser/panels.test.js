import assert from "node:assert/strict";
import { text as textOf } from "node:stream/consumers";
import { api, click, newSpark, pageTest } from "./harness.js";

pageTest("a panel is made and asked, and shows a chart for each group", async (page) => {
  const member = (/** @type {string} */ name, /** @type {number} */ value) =>
    newSpark({ name, systemPrompt: `Tell a panel: ${JSON.stringify({ reasons: `${name} has reasons.`, value })}` });
  const [teacher] = await Promise.all([member("Teacher", 1), member("Pupil A", 2), member("Pupil B", 3), member("Pupil C", 3), member("Truant", 99)]);
  await api("POST", "/api/v1/groups", { name: "Staff", sparkIds: [teacher.id] });
  await click(page, "Panels");
  await click(page, "New panel");
  await page.getByLabel("Name", { exact: true }).fill("School");
  await page.getByLabel("Staff").check();
  await click(page, "Add a group");
  await page.keyboard.type("Pupils");
  await click(page, "Create panel");
  await page.getByText("Choose at least one spark for “Pupils”.").waitFor();
  for (const name of ["Pupil A", "Pupil B", "Pupil C", "Truant"]) await page.getByLabel(name).check();
  await click(page, "Create panel");

  await page.getByLabel("Question").fill("How good is lunch?");
  await page.getByLabel("Kind of answer").selectOption("scale");
  await page.getByLabel("To", { exact: true }).fill("3");
  await click(page, "Ask");
  await page.getByText("The figures leave out Truant. The model gave no answer of the kind that was asked for.").waitFor();
  await page.reload();
  const pupils = page.getByRole("figure", { name: "Pupils" });
  await pupils.getByText("Mean 2.67").waitFor();
  await page.getByRole("figure", { name: "Staff" }).getByText("Mean 1").waitFor();
  const shares = await pupils.locator(".bar").evaluateAll((bars) => bars.map((bar) => parseInt(bar.style.getPropertyValue("--share"))));
  assert.deepEqual(shares, [0, 33, 66]);
  await pupils.getByText("3 answers").click();
  await pupils.getByText("Pupil A has reasons.").waitFor();

  const [download] = await Promise.all([page.waitForEvent("download"), click(page, "Export as CSV")]);
  assert.match(await textOf(await download.createReadStream()), /Pupil B has reasons/);
  await click(page, "Delete panel");
  await click(page, "Delete");
  await page.getByText("No panels yet.").waitFor();
});

pageTest("a saved group is made, changed and deleted, and a change keeps what it did not touch", async (page) => {
  const [first, second, third] = [await newSpark({ name: "Oboe" }), await newSpark({ name: "Flute" }), await newSpark({ name: "Horn" })];
  await click(page, "Panels");
  await click(page, "New group");
  await page.getByLabel("Name", { exact: true }).fill("Winds");
  await click(page, "Save");
  await page.getByText("Choose at least one spark.").waitFor();
  await page.getByLabel("Oboe").check();
  await click(page, "Save");
  await page.getByText("1 spark · Oboe").waitFor();
  const { data: [{ id }] } = await api("GET", "/api/v1/groups");

  await click(page, "Edit Winds");
  await page.getByLabel("Name", { exact: true }).fill("Woodwinds");
  await api("PUT", `/api/v1/groups/${id}`, { sparkIds: [first.id, third.id] });
  await click(page, "Save");
  await page.getByText("2 sparks · Oboe, Horn").waitFor();

  await api("DELETE", `/api/v1/sparks/${third.id}`);
  await click(page, "Edit Woodwinds");
  await page.getByText("Saving takes out 1 spark").waitFor();
  await page.getByLabel("Flute").check();
  await click(page, "Save");
  await page.getByText("2 sparks · Oboe, Flute").waitFor();
  assert.deepEqual((await api("GET", `/api/v1/groups/${id}`)).data.sparks.map((/** @type {Wire.Spark} */ spark) => spark.id), [first.id, second.id]);

  await click(page, "Delete Woodwinds");
  await click(page, "Delete");
  await page.getByText("Woodwinds").first().waitFor({ state: "detached" });
  await assert.rejects(api("GET", `/api/v1/groups/${id}`), /404/);
});
