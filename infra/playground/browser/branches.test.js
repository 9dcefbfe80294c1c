import assert from "node:assert/strict";
import { api, click, loseNextReply, messageBox, model, openChat, pageTest, reply, send, transcript } from "./harness.js";

const THREE_TURNS = ["One?", "One.", "Two?", "Two.", "Three?", "Three."];

/** @param {string} chat */
async function stored(chat) {
  return (await api("GET", chat)).data.messageCount;
}

pageTest("an edit leaves the later messages on a branch that can be reached and continued", async (page) => {
  await openChat(page, THREE_TURNS);
  await model.script({ text: "Deux." }, { text: "Four." });
  await page.getByRole("button", { name: "Edit", exact: true }).nth(1).click();
  await page.getByLabel("Edit message").fill("Deux?");
  await page.keyboard.press("Enter");
  await reply(page, "Deux.");
  const branches = page.getByRole("group", { name: "Branches" });
  assert.equal(await branches.textContent(), "2/2");

  await click(page, "Previous branch");
  await reply(page, "Three.");
  assert.equal(await page.evaluate(() => document.activeElement?.ariaLabel), "Previous branch");
  await page.reload();
  await reply(page, "Three.");
  assert.equal(await branches.textContent(), "1/2");
  await send(page, "Four?");
  await reply(page, "Four.");
  assert.deepEqual(await transcript(page), [...THREE_TURNS, "Four?", "Four."]);
  await click(page, "Next branch");
  await reply(page, "Deux.");
  assert.deepEqual(await transcript(page), ["One?", "One.", "Deux?", "Deux."]);
});

pageTest("regenerating in a stale tab loses nothing that was said elsewhere", async (page) => {
  const chat = await openChat(page, ["One?", "One."]);
  await model.script({ text: "Uno." });
  await api("POST", `${chat}/import`, { messages: [{ role: "user", content: "Elsewhere?" }, { role: "assistant", content: "Elsewhere." }] });
  await click(page, "Regenerate");
  await reply(page, "Uno.");
  await click(page, "Previous branch");
  await reply(page, "Elsewhere.");
});

pageTest("an edit survives a reload, and being taken back", async (page) => {
  await openChat(page, THREE_TURNS);
  await page.getByRole("button", { name: "Edit", exact: true }).first().click();
  await page.reload();
  await page.getByLabel("Edit message").fill("A careful rewording");
  await page.reload();
  await page.getByLabel("Model", { exact: true }).fill("anthropic/claude-x");
  await page.getByLabel("Edit message").press("Enter");
  await click(page, "Take back");
  assert.equal(await page.getByLabel("Edit message").inputValue(), "A careful rewording");
  assert.deepEqual(await transcript(page), THREE_TURNS);
}, { expectedError: /status of 400/ });

pageTest("a message that arrived over a broken connection is not given back", async (page) => {
  const chat = await openChat(page, []);
  await model.script({ text: "Got it." });
  await loseNextReply(page, /\/messages$/);
  await send(page, "Once only.");
  await click(page, "Take back");
  await reply(page, "Got it.");
  await page.getByText("had already arrived").waitFor();
  assert.equal(await messageBox(page).inputValue(), "");

  await page.route(/\/messages$/, (route) => (route.request().method() === "POST" ? route.abort() : route.fallback()));
  await send(page, "Once only.");
  await click(page, "Take back");
  await page.locator(".busy").waitFor({ state: "detached" });
  assert.equal(await messageBox(page).inputValue(), "Once only.", "the same words, which this time did not arrive");
  assert.equal(await stored(chat), 2);
}, { expectedError: /ERR_FAILED/ });

pageTest("a retry takes a corrected model, and never stores a message twice", async (page) => {
  const chat = await openChat(page, []);
  const modelBox = page.getByLabel("Model", { exact: true });
  await model.script({ text: "Here." }, { text: "Still here." });
  await modelBox.fill("anthropic/claude-x");
  await send(page, "Anyone?");
  await page.getByRole("alert").waitFor();
  await modelBox.fill("openai/gpt-corrected");
  await click(page, "Retry");
  await (await reply(page, "Here.")).getByText("gpt-corrected").waitFor();

  await loseNextReply(page, /\/messages$/);
  await send(page, "Still?");
  await page.getByRole("alert").waitFor();
  await modelBox.fill("");
  await click(page, "Retry");
  await reply(page, "Still here.");
  assert.equal(await stored(chat), 4);
}, { expectedError: /status of 4(00|22)|ERR_FAILED/ });

pageTest("a stream that breaks is picked up again by itself", async (page) => {
  await model.script({ text: "Half and half." });
  await page.route(/\/messages$/, async (route) => {
    if (route.request().method() !== "POST") return route.fallback();
    const events = await (await route.fetch()).text();
    await route.fulfill({ contentType: "text/event-stream", body: events.slice(0, events.indexOf("event: done")) });
    return page.unrouteAll();
  });
  await send(page, "Go on.");
  await reply(page, "Half and half.");
  assert.equal((await model.asked()).length, 1);
});

pageTest("another client's turn is followed, and Stop keeps its text so far", async (page) => {
  const chat = await openChat(page, []);
  await model.script({ text: "Counting one two three.", holdAfter: 2 });
  const sent = api("POST", `${chat}/messages`, { content: "Count.", stream: true });
  while ((await model.asked()).length === 0) await page.waitForTimeout(50);
  await page.reload();
  await page.getByRole("article").getByText("Counting one").waitFor();
  await click(page, "Stop");
  await (await reply(page, "Counting one")).getByText("The reply was stopped.").waitFor();
  assert.deepEqual((await transcript(page)).map((text) => text.trim()), ["Count.", "Counting one"]);
  assert.ok(await page.getByRole("button", { name: "Send" }).isVisible());
  assert.match(await sent, /"finishReason":"cancelled"/);
});

pageTest("showing earlier messages keeps the reader's place", async (page) => {
  await openChat(page, Array.from({ length: 110 }, (_, index) => `Line ${index}.`));
  for (const [first, earlier] of [["Line 60.", "Line 59."], ["Line 10.", "Line 9."]]) {
    const line = page.getByRole("article").getByText(first);
    await page.getByRole("button", { name: "Show earlier messages" }).scrollIntoViewIfNeeded();
    const before = await line.boundingBox();
    await click(page, "Show earlier messages");
    await page.getByRole("article").getByText(earlier).waitFor();
    assert.ok(Math.abs(Number((await line.boundingBox())?.y) - Number(before?.y)) < 2);
    assert.ok(await page.evaluate(() => document.activeElement?.closest(".transcript") !== null));
  }
});
