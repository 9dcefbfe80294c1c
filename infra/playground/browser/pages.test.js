import assert from "node:assert/strict";
import { api, click, KEY, messageBox, model, ORIGIN, pageTest, reply, send, TIDES_PAGE, transcript } from "./harness.js";

pageTest("a spark is changed and deleted, and its chat can still be read", async (page) => {
  const { data: spark } = await api("POST", "/api/v1/sparks", { name: "Draft" });
  await page.goto(`${ORIGIN}/#/sparks/${spark.id}`);
  await page.getByRole("heading", { name: "Draft", level: 1 }).waitFor();
  await model.script({ text: "Farewell." });
  await send(page, "Last words?");
  await reply(page, "Farewell.");
  await click(page, "Rename chat");
  await page.keyboard.type("Parting");
  await page.keyboard.press("Enter");
  await page.getByRole("main").getByText("Parting").waitFor();

  await click(page, "Settings");
  await page.getByLabel("Slug").fill("ada");
  await click(page, "Save");
  await page.getByRole("alert").getByText(/slug/i).waitFor();
  await page.getByLabel("Slug").fill("final");
  await page.getByLabel("Name").fill("Final");
  await page.reload();
  await click(page, "Save");
  await page.getByRole("heading", { name: "Final", level: 1 }).waitFor();
  assert.equal((await api("GET", "/api/v1/sparks/final")).data.id, spark.id);

  await click(page, "Delete spark");
  await click(page, "Delete");
  await messageBox(page).waitFor();
  await page.getByRole("link", { name: "Parting Deleted spark" }).click();
  await page.getByText("can only be read").waitFor();
  assert.deepEqual(await transcript(page), ["Last words?", "Farewell."]);
  await click(page, "Delete chat");
  await click(page, "Delete");
  await page.getByRole("link", { name: "Parting" }).waitFor({ state: "detached" });
}, { expectedError: /status of 409/ });

pageTest("a link is added to the knowledge and searched, and leaves the results when it is deleted", async (page) => {
  const { data: spark } = await api("POST", "/api/v1/sparks", { name: "Almanac" });
  await page.goto(`${ORIGIN}/#/sparks/${spark.id}/knowledge`);
  await click(page, "Add a link");
  await page.getByLabel("Address").fill(TIDES_PAGE);
  await click(page, "Add");
  await page.getByText("Ready").waitFor();
  await page.getByLabel("Search the knowledge").fill("spring tides");
  await click(page, "Search");
  await page.getByRole("button", { name: "Spring tides follow the full moon." }).waitFor();
  await click(page, "Delete Tides");
  await click(page, "Delete");
  await page.getByText("Nothing here yet").waitFor();
  assert.equal(await page.getByText("Spring tides follow").count(), 0);
  await page.locator("main .list:focus").waitFor();
  assert.deepEqual((await api("GET", `/api/v1/sparks/${spark.id}/knowledge`)).data, []);
});

pageTest("threads are browsed, with their branches", async (page) => {
  await click(page, "Threads");
  await page.getByText("No threads yet").waitFor();
  await click(page, "Copy the line that sets it");
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^export PARLEY_KEY=/);
  await model.script({ text: "One." }, { text: "Two." });
  const id = await api("POST", "/api/v2/cortex/threads", { thread_name: "Counting" });
  for (const text of ["Count.", "Count anew."]) {
    await api("POST", "/api/v2/cortex/agent:run",
      { thread_id: id, parent_message_id: 0, stream: false, messages: [{ role: "user", content: [{ type: "text", text }] }] });
  }
  await page.reload();
  await page.getByRole("link", { name: "Counting" }).click();
  await page.getByText("#3 · branches from the start").waitFor();
  assert.deepEqual(await page.getByRole("article", { name: "You" }).locator(".bubble").allTextContents(), ["Count.", "Count anew."]);
  await click(page, "Delete thread");
  await click(page, "Delete");
  await page.getByText("No threads yet").waitFor();
});

pageTest("a thread shows a tool call and its result as such", async (page) => {
  await model.script({ calls: "weather" }, { text: "It is cold." });
  const id = await api("POST", "/api/v2/cortex/threads", {});
  const tools = [{ tool_spec: { type: "generic", name: "weather", input_schema: { type: "object" } } }];
  const run = (/** @type {number} */ parent, /** @type {object} */ item) =>
    api("POST", "/api/v2/cortex/agent:run", { thread_id: id, parent_message_id: parent, tools, messages: [{ role: "user", content: [item] }] });
  await run(0, { type: "text", text: "Weather?" });
  const { messages: [called] } = await api("GET", `/snowflake/api/v2/cortex/threads/${id}`);
  const use = JSON.parse(called.message_payload).content[0].tool_use;
  await run(2, { type: "tool_result", tool_result: { tool_use_id: use.tool_use_id, content: [{ type: "text", text: "3 degrees" }] } });

  await page.goto(`${ORIGIN}/#/threads/${id}`);
  await page.getByText("Called weather").click();
  await page.getByText('"city": "Oslo"').waitFor();
  await page.getByRole("article", { name: "Tool" }).getByText("Tool result").click();
  await page.getByText("3 degrees").waitFor();
  assert.equal(await page.getByRole("article", { name: "You" }).count(), 1);
  await api("DELETE", `/api/v2/cortex/threads/${id}`);
});

pageTest("signing out forgets the key, and a wrong one is refused", async (page) => {
  await click(page, "Sign out");
  await page.getByLabel("API key").fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("That key was not accepted.").waitFor();
  await page.getByLabel("API key").fill(KEY);
  await page.keyboard.press("Enter");
  await messageBox(page).waitFor();
}, { expectedError: /status of 401/ });

pageTest("a page that cannot load says so, and loads on a retry", async (page) => {
  await page.context().setOffline(true);
  await click(page, "Settings");
  const alert = page.getByRole("main").getByRole("alert");
  await alert.getByText("The server cannot be reached.").waitFor();
  await page.context().setOffline(false);
  await alert.getByRole("button", { name: "Retry" }).click();
  await page.getByLabel("System prompt").waitFor();
}, { expectedError: /ERR_INTERNET_DISCONNECTED/ });

pageTest("on a phone, Enter starts a line, a wide reply stays within the screen, and the menu is a drawer", async (page) => {
  await model.script({ text: `${"long".repeat(60)}\n\n\`\`\`\n${"code ".repeat(60)}\n\`\`\`\n\n|${"heading|".repeat(12)}\n|${"-|".repeat(12)}\n\nThe end.` });
  await send(page, "wide".repeat(40));
  await page.keyboard.type("Second line");
  await click(page, "Send");
  await reply(page, "The end.");
  assert.equal((await transcript(page))[0], `${"wide".repeat(40)}\nSecond line`);
  const widths = await page.locator("html, .transcript").evaluateAll((all) => all.map((element) => element.scrollWidth));
  assert.deepEqual(widths, [360, 360]);
  await click(page, "Menu");
  await click(page, "New spark");
  await page.getByLabel("Slug").waitFor();
  assert.ok(await page.getByRole("navigation", { name: "Main" }).isHidden());
}, { device: { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true } });

pageTest("the side panel gives way to the chat while the window is narrow", async (page) => {
  const panel = page.getByRole("complementary", { name: "What the model is given" });
  await panel.waitFor();
  await page.setViewportSize({ width: 800, height: 1200 });
  await panel.waitFor({ state: "hidden" });
  await page.setViewportSize({ width: 1200, height: 800 });
  await panel.waitFor();
});

pageTest("the keyboard alone edits a message, and Escape gives the focus back", async (page) => {
  const tabTo = async (/** @type {string} */ label) => {
    for (let presses = 0; (await page.evaluate(() => document.activeElement?.ariaLabel)) !== label; presses++) {
      assert.ok(presses < 30, `Shift+Tab does not reach ${label}`);
      await page.keyboard.press("Shift+Tab");
    }
  };
  await model.script({ text: "First." }, { text: "Second." });
  await page.keyboard.type("Hello");
  await page.keyboard.press("Enter");
  await reply(page, "First.");
  await tabTo("Edit");
  for (const key of ["Enter", "Escape", "Enter", "!", "Enter"]) await page.keyboard.press(key);
  await reply(page, "Second.");
  assert.deepEqual(await transcript(page), ["Hello!", "Second."]);
});

pageTest("the theme follows the system until it is switched", async (page) => {
  const isWhite = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor === "rgb(255, 255, 255)");
  assert.equal(await isWhite(), false);
  await click(page, "Switch between light and dark");
  await page.reload();
  await messageBox(page).waitFor();
  assert.equal(await isWhite(), true);
}, { device: { colorScheme: "dark" } });

pageTest("the reference shows every route of the OpenAPI document, with an example of each body", async (page) => {
  /** @type {OpenAPI.Document} */
  const { paths } = await api("GET", "/api/v1/openapi.json");
  const routes = Object.values(paths).flatMap(Object.keys).length;
  await click(page, "API reference");
  await page.getByRole("searchbox").fill("post /chats/ messages send");
  assert.equal(await page.locator(".operation:visible").count(), 1);
  await page.locator(".operation:visible").click();
  await page.getByText("parentMessageId").waitFor();

  await page.locator(".operation").evaluateAll((all) => all.forEach((route) => route.setAttribute("open", "")));
  await page.locator(".operation .code-block").nth(routes - 1).waitFor({ state: "attached" });
  await page.getByText("export PARLEY_KEY=").waitFor();

  const commands = await page.locator(".operation .code-block pre").allTextContents();
  const bodies = commands.flatMap((command) => /--data-raw '(.*)'/.exec(command)?.[1] ?? []);
  assert.equal(bodies.length, Object.values(paths).flatMap(Object.values).filter((operation) => operation.requestBody).length);
  assert.deepEqual(bodies.filter((body) => /"(?!\w+_ID")[A-Z_]+"|\{\}/.test(body)), []);
});
