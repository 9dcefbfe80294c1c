import assert from "node:assert/strict";
import { text as textOf } from "node:stream/consumers";
import { api, choose, click, messageBox, model, newSpark, openChat, ORIGIN, pageTest, reply, send, textFile, transcript } from "./harness.js";

pageTest("a reply is drawn as it was meant", async (page) => {
  const same = [
    "3~5일, 길면 7~10일", "5*3*2 and 2**3**2 and (a+b)*c*d", "5개*3상자*2일", "가로*세로*높이", "10%*5*2 and α*β*γ and a[i]*3*4", "COUNT(*) and SUM(*)",
    "From $5 to $10, or $5-$10, in $HOME/$USER", "$\\nosuch{x}$ &nosuch;",
    "$10/month or 20$", "$9.99 a seat (12,50$ in Canada)", "$10 또는 20$",
  ];
  const changed = {
    "**알고리즘(algorithm)**은 ~~old~~ *new*": "알고리즘(algorithm)은 old new",
    "これは*重要*です, 값은**5만원**, *중요*합니다": "これは重要です, 값은5만원, 중요합니다",
    "&copy; &rarr; &frac12; &#8364; \\[1\\]": "© → ½ € [1]",
  };
  const table = "| a |\n|---|\n| one<br>two |";
  const formulas = "So $x^2$, $2x + 3$, $2 \\times 3$ and \\(a_1\\):\n\n$$\n\\frac{a}{b}\n- c\n$$\n\n\\[ E = mc^2 \\]";
  await openChat(page, ["Plain?", [...same, ...Object.keys(changed)].join("\n\n"), "Rich?", `${table}\n\n${formulas}`]);

  const [plain, rich] = await page.locator(".markdown").all();
  assert.deepEqual(await plain.locator("p").allTextContents(), [...same, ...Object.values(changed)]);
  assert.deepEqual(await plain.locator("strong, del, em").allTextContents(), ["알고리즘(algorithm)", "old", "new", "重要", "5만원", "중요"]);
  assert.equal(await rich.getByRole("cell").innerText(), "one\ntwo");
  assert.deepEqual(await rich.locator("math").allTextContents(), ["x2", "2x+3", "2×3", "a1", "ab−c", "E=mc2"]);
  assert.equal(await rich.locator("math[display=block] mfrac").count(), 1);
  assert.equal(await page.evaluate(async () => (await document.fonts.load("1em Temml")).length), 1);
});

pageTest("the panel counts a whole draft with its files, and its cards open", async (page) => {
  await openChat(page, [`${"A long preamble. ".repeat(30)}The key is under the mat.`, "Noted."]);
  const panel = page.getByRole("complementary");
  const tokens = async (/** @type {RegExp} */ heading) => {
    await panel.getByText(heading).waitFor();
    return Number((await panel.getByRole("definition").first().innerText()).replaceAll(",", ""));
  };
  const bare = await tokens(/If you asked again/);
  await messageBox(page).fill("Many words here. ".repeat(1000));
  const drafted = await tokens(/If you sent/);
  await choose(page, "Attach files", textFile("notes.txt", "More words there. ".repeat(1000)));
  const attached = await tokens(/with 1 file/);
  assert.ok(drafted - bare > 3000 && attached - drafted > 3000, `${bare}, ${drafted} and ${attached} tokens`);

  await panel.getByText("Recent messages").click();
  await panel.getByRole("button", { name: "A long preamble." }).click();
  await page.getByRole("dialog").getByText("The key is under the mat.").waitFor();
});

pageTest("a reply that is cut off, filtered or deleted says so for good", async (page) => {
  const chat = await openChat(page, ["Hello?", "A secret."]);
  const { data: [secret] } = await api("GET", `${chat}/messages`);
  await api("DELETE", `${chat}/messages/${secret.id}`);
  await model.script({ text: "It began", finish: "length" }, { finish: "content_filter" });
  await send(page, "Tell all.");
  await reply(page, "It began");
  await send(page, "Tell more.");
  await reply(page, "content filter");
  await page.reload();
  await reply(page, "content filter");
  assert.deepEqual(await page.locator(".note").allTextContents(),
    ["This message was deleted.", "The reply was cut off at its length limit.", "The provider's content filter stopped the reply."]);
});

pageTest("an empty reply does not look finished", async (page) => {
  await openChat(page, ["Hello?", " "]);
  await reply(page, "The reply is empty.");
  await model.script({ text: " " });
  await send(page, "Anyone?");
  await page.getByRole("alert").getByRole("button", { name: "Retry" }).waitFor();
  assert.match(await page.getByRole("alert").innerText(), /empty/);
}, { expectedError: /status of 502/ });

pageTest("attachments open and are sent again after their links have expired", async (page) => {
  const chat = await openChat(page, []);
  await model.script({ text: "Read." }, { text: "Read again." });
  const buffer = await page.screenshot({ clip: { x: 0, y: 0, width: 50, height: 40 } });
  await choose(page, "Attach files", textFile("order.txt", "Forty yards."), { name: "sketch.png", mimeType: "image/png", buffer });
  await send(page, "Read this.");
  await reply(page, "Read.");

  // The page is given one link that the server no longer honours.
  const history = await api("GET", `${chat}/messages`);
  history.data[1].metadata.attachedFiles[0].url += "0";
  await page.route(/\/messages$/, (route) => route.fulfill({ json: history }), { times: 1 });
  await page.reload();
  const [download] = await Promise.all([page.waitForEvent("download"), click(page, "order.txt")]);
  assert.equal(await textOf(await download.createReadStream()), "Forty yards.");
  await click(page, "sketch.png");
  await page.getByRole("dialog").getByRole("img").evaluate((/** @type {HTMLImageElement} */ image) => image.decode());
  await page.keyboard.press("Escape");
  await click(page, "Regenerate");
  await reply(page, "Read again.");
  assert.match((await model.asked())[1], /Forty yards/);
});

pageTest("a source is marked where the reply rests on it, and the trace says why the reply came out so", async (page) => {
  const spark = await newSpark({ name: "Miller" });
  await api("POST", `/api/v1/sparks/${spark.id}/knowledge`, { title: "Mill", text: "The mill wheel turns forty times a minute." });
  await page.goto(`${ORIGIN}/#/sparks/${spark.id}/knowledge`);
  await page.getByText("Ready").waitFor();
  await openChat(page, [], { sparkId: spark.id });
  await model.script({ text: "😀 See [this](https://example.com/a).\n\nIt is **quite fast**, they say.§ That is all.", cached: 1024 });
  await send(page, "How fast does the mill wheel turn?");
  const mark = (await reply(page, "That is all.")).getByRole("button", { name: "Source 1: Mill" });
  await mark.hover();
  assert.equal(await page.evaluate(() => [...(CSS.highlights.get("cited") ?? [])].join()), "It is quite fast, they say.");
  await mark.click();
  await page.getByRole("dialog").getByText("forty times").waitFor();
  await page.keyboard.press("Escape");

  await click(page, "Why this answer");
  const trace = page.getByRole("dialog");
  await trace.getByText("2,048 in, 1,024 cached, 40 out").waitFor();
  await trace.getByRole("button", { name: "forty times" }).waitFor();
  assert.deepEqual(await trace.getByRole("definition").allTextContents(), ["2,048", "1,024", "0", "40"]);
});

pageTest("an answer is rated, and the spark's feedback leads back to it", async (page) => {
  const spark = await newSpark();
  await openChat(page, [], { sparkId: spark.id });
  await model.script({ text: "Poor." }, { text: "Better." });
  await send(page, "Well?");
  await click(page, "Bad answer");
  await page.getByLabel("Comment").fill("Too curt.");
  await click(page, "Send comment");
  await click(page, "Regenerate");
  await reply(page, "Better.");

  await click(page, "Feedback");
  await page.getByRole("link", { name: "Too curt." }).click();
  await page.getByRole("button", { name: "Bad answer", pressed: true }).click();
  await page.getByRole("button", { name: "Bad answer", pressed: false }).waitFor();
  assert.deepEqual(await transcript(page), ["Well?", "Poor."]);
  assert.deepEqual((await api("GET", `/api/v1/feedback?sparkId=${spark.id}`)).data, []);
});

pageTest("an end user's memories are given to the model, edited and forgotten", async (page) => {
  const spark = await newSpark({ name: "Concierge", memory: "endUser" });
  await api("POST", "/api/v1/end-users/kim%2F7/memories", { sparkId: spark.id, text: "Lives in Busan." });
  await page.goto(`${ORIGIN}/#/sparks/${spark.id}`);
  await page.getByRole("heading", { name: "Concierge", level: 1 }).waitFor();
  await model.script({ text: "Welcome back." });
  await page.getByLabel("End user").fill("kim/7");
  await send(page, "Hello.");
  await click(page, "Why this answer");
  await page.getByRole("dialog").getByText("Lives in Busan.").waitFor();
  await page.keyboard.press("Escape");

  const panel = page.getByRole("complementary");
  await click(page, "Memories");
  await click(page, "Edit Lives in Busan.");
  await page.getByRole("textbox", { name: "Memory" }).fill("Lives in Seoul.");
  await click(page, "Save");
  await panel.getByText("Lives in Seoul.").waitFor();
  await click(page, "Forget Lives in Seoul.");
  await click(page, "Forget");
  await panel.getByText("Nothing is remembered of this end user.").waitFor();
  await click(page, "Add a memory");
  await page.keyboard.type("Takes tea.");
  await page.keyboard.press("Enter");
  await panel.getByText("Takes tea.").waitFor();
});

pageTest("the trace shows a message that was recalled from another chat, until that is deleted", async (page) => {
  const fields = { sparkId: (await newSpark({ memory: "endUser" })).id, endUserId: "park" };
  await model.script({ text: "Noted." }, { text: "Miso." });
  const earlier = `/api/v1/chats/${(await api("POST", "/api/v1/chats", fields)).data.id}`;
  await api("POST", `${earlier}/messages`, { content: "My cat is called Miso.", stream: true });
  const chat = await openChat(page, [], fields);
  for (let tries = 0; tries < 200 && (await api("GET", `${chat}/context?q=cat+called`)).data.recalled.length === 0; tries++) await page.waitForTimeout(100);
  await send(page, "What is my cat called?");
  await click(page, "Why this answer");
  const trace = page.getByRole("dialog");
  await trace.getByRole("button", { name: /another chat.*My cat is called Miso/ }).waitFor();
  await page.keyboard.press("Escape");

  await api("DELETE", earlier);
  await click(page, "Why this answer");
  await trace.getByText("since deleted or forgotten").waitFor();
  assert.equal(await trace.getByText("My cat is called Miso.").count(), 0);
});
