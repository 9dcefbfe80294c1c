import assert from "node:assert/strict";
import { api, choose, click, holdRequests, messageBox, model, newSpark, openChat, pageTest, reply, send, textFile } from "./harness.js";

pageTest("a message's files go on uploading on another tab, and each failure stays until it is removed", async (page) => {
  await openChat(page, []);
  const release = await holdRequests(page, /\/_files\//);
  await choose(page, "Attach files", textFile("slow.txt", "Forty yards."), textFile("empty.txt", ""), textFile("void.txt", ""));
  await click(page, "Knowledge");
  await page.getByText("Drop files here").waitFor();
  await click(page, "Chat");
  await messageBox(page).fill("Read these.");
  await page.getByRole("img", { name: "Uploading" }).waitFor();
  assert.equal(await page.getByText("The file is empty.").count(), 2);
  release();

  await model.script({ text: "Read." });
  await click(page, "Send");
  await page.getByText("Remove the files that failed").waitFor();
  await click(page, "Remove empty.txt");
  await click(page, "Remove void.txt");
  await click(page, "Send");
  await reply(page, "Read.");
  assert.match((await model.asked()).join(), /Forty yards/);
});

pageTest("a reload names the files of a message that it cut off, and too many are refused in plain words", async (page) => {
  await openChat(page, []);
  await holdRequests(page, /\/_files\//);
  await choose(page, "Attach files", textFile("late.txt", "Better late."));
  const [warning] = await Promise.all([page.waitForEvent("dialog"), page.reload()]);
  assert.equal(warning.type(), "beforeunload");
  await page.getByText("The page was reloaded before this was uploaded.").waitFor();
  await page.unrouteAll({ behavior: "ignoreErrors" });

  await choose(page, "Attach files", ...Array.from({ length: 21 }, (_, index) => textFile(`${index}.txt`, "One of many.")));
  await page.getByText("A message can have at most 20 files").waitFor();
  await choose(page, "Attach files", textFile("late.txt", "Better late."));
  await model.script({ text: "Read." });
  await send(page, "Read this.");
  await reply(page, "Read.");
  assert.match((await model.asked()).join(), /Better late/);
});

pageTest("no upload outlasts the message or the knowledge item that it was for", async (page) => {
  await openChat(page, [], { sparkId: (await newSpark()).id, endUserId: "lee" });
  await model.script({ text: "Read." }, { text: "Read again." });
  await choose(page, "Attach files", textFile("spent-sent.txt", "Forty yards."), textFile("spent-removed.txt", "Not this."));
  await page.getByText("If you sent 2 files").waitFor();
  await click(page, "Remove spent-removed.txt");
  await send(page, "Read this.");
  await click(page, "Regenerate");
  await reply(page, "Read again.");
  assert.match((await model.asked())[1], /Forty yards/);
  await click(page, "Knowledge");
  await choose(page, "Choose files", textFile("spent-known.txt", "Known."));
  await page.getByText("Ready").waitFor();

  const left = async () => (await api("GET", "/api/v1/uploads")).data.filter((/** @type {Wire.AttachedFile} */ { name }) => name.startsWith("spent-"));
  for (let tries = 0; tries < 100 && (await left()).length > 0; tries++) await page.waitForTimeout(100);
  assert.deepEqual(await left(), []);
});
