import assert from "node:assert/strict";
import { api, MISSING_PAGE, choose, click, holdRequests, loseNextReply, messageBox, newSpark, ORIGIN, pageTest, textFile } from "./harness.js";

/** @import { Page } from "playwright-core" */

/** @param {Page} page */
async function openKnowledge(page) {
  const spark = await newSpark();
  await page.goto(`${ORIGIN}/#/sparks/${spark.id}/knowledge`);
  await page.getByText("Nothing here yet").waitFor();
  return async () => (await api("GET", `/api/v1/sparks/${spark.id}/knowledge`)).data.map((/** @type {Wire.Item} */ item) => item.fileName);
}

/**
 * @param {Page} page
 * @param {string} name
 */
function row(page, name) {
  return page.getByRole("main").getByRole("listitem").filter({ hasText: name });
}

pageTest("uploads and their failures outlast a change of tab, and a reload names the files that it cut off", async (page) => {
  const names = await openKnowledge(page);
  const release = await holdRequests(page, /\/_files\//);
  await choose(page, "Choose files", textFile("first.txt", "First."), textFile("empty.txt", ""));
  await click(page, "Chat");
  await messageBox(page).waitFor();
  release();
  await page.getByRole("alert").getByText("empty.txt was not added").waitFor();
  await click(page, "Knowledge");
  await row(page, "first.txt").getByText("Ready").waitFor();

  await holdRequests(page, /\/_files\//);
  await choose(page, "Choose files", textFile("second.txt", "Second."), textFile("third.txt", "Third."));
  const [warning] = await Promise.all([page.waitForEvent("dialog"), page.reload()]);
  assert.equal(warning.type(), "beforeunload");
  await row(page, "empty.txt").getByText("The file is empty.").waitFor();
  await row(page, "third.txt").getByText("The page was reloaded").waitFor();
  await row(page, "second.txt").getByText("Failed", { exact: true }).waitFor();
  assert.deepEqual(await names(), ["first.txt"]);
});

pageTest("uploads wait out the rate limit, and polling outlasts a failure", async (page) => {
  const names = await openKnowledge(page);
  const limited = { status: 429, headers: { "Retry-After": "1" }, json: { code: "rate_limited", message: "Too many requests" } };
  await page.route(/\/uploads$/, (route) => route.fulfill(limited), { times: 1 });
  await page.route(/\/knowledge\?/, (route) => route.abort(), { times: 1 });
  await choose(page, "Choose files", textFile("patient.txt", "Patience."));
  await page.getByText("at its rate limit").waitFor();
  await row(page, "patient.txt").getByText("Ready").waitFor();
  assert.deepEqual(await names(), ["patient.txt"]);
}, { expectedError: /status of 429|ERR_FAILED/ });

pageTest("a retry after a lost reply adds a file once", async (page) => {
  const names = await openKnowledge(page);
  await loseNextReply(page, /\/knowledge$/);
  await choose(page, "Choose files", textFile("once.txt", "Once."));
  await click(page, "Retry once.txt");
  await row(page, "once.txt").getByText("Ready").waitFor();
  assert.deepEqual(await names(), ["once.txt"]);
}, { expectedError: /ERR_FAILED/ });

pageTest("adding a text again after a lost reply stores it once", async (page) => {
  const names = await openKnowledge(page);
  await loseNextReply(page, /\/knowledge$/);
  await click(page, "Add text");
  await page.getByLabel("Text", { exact: true }).fill("Once is enough.");
  await click(page, "Add");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  await click(page, "Add");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await row(page, "Indexing").first().waitFor({ state: "detached" });
  assert.equal((await names()).length, 1);
  assert.equal(await row(page, "Once is enough.").count(), 1);
}, { expectedError: /ERR_FAILED/ });

pageTest("a link that does not load, and a file that is too large, say why in plain words", async (page) => {
  await openKnowledge(page);
  const release = await holdRequests(page, /\/knowledge\?/);
  await click(page, "Add a link");
  await page.getByLabel("Address").fill(MISSING_PAGE);
  await click(page, "Add");
  await row(page, "Indexing").getByText("Waiting for the site.").waitFor();
  release();
  await row(page, "Failed").getByText("answered 404 Not Found.").waitFor();

  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(50 * 2 ** 20 + 1)], "huge.pdf"));
    return transfer;
  });
  await page.getByText("Drop files here").dispatchEvent("drop", { dataTransfer });
  await row(page, "huge.pdf").getByText("The file is larger than 50 MB.").waitFor();
});

pageTest("an untitled text is known by its start, found by it, and read whole", async (page) => {
  await openKnowledge(page);
  for (const text of [`Quinces set firm. ${"More. ".repeat(60)}The last word.`, "Plums run."]) {
    await click(page, "Add text");
    await page.getByLabel("Text", { exact: true }).fill(text);
    await click(page, "Add");
    await row(page, text.slice(0, 9)).waitFor();
  }
  await page.getByLabel("Find by name").fill("quince");
  await row(page, "Plums").waitFor({ state: "detached" });
  await page.getByRole("button", { name: "Read Quinces set firm." }).click();
  await page.getByRole("dialog").getByText("The last word.").waitFor();
});
