// The dashboard in a real browser, held against the command line.

import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { Home, launchChromium } from "./home.js";
import { Claude, Codex, hookState } from "./logs.js";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const PATIENCE_MS = 120_000;
/** At claude-sonnet-4-6's rates, $0.30 and $0.15. */
const CALL = { input: 100_000, output: 10_000 };
const HOSTILE = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`;

const browser = await launchChromium();
after(() => browser.close());

const START = Date.now();
const HOURS_PAST_NOON = new Date(START).getUTCHours() - 12;
/** It is noon there, so no day ends during a test. */
const ZONE = `Etc/GMT${HOURS_PAST_NOON < 0 ? "" : "+"}${HOURS_PAST_NOON}`;

/** @param {number} back */
const daysAgo = (back) => START - back * DAY;
/** @param {number} back */
const date = (back) => new Date(daysAgo(back) - HOURS_PAST_NOON * HOUR).toISOString().slice(0, 10);
/** @param {number} amount */
const dollars = (amount) => amount.toLocaleString("en-US", { style: "currency", currency: "USD" });

/** Clicks a link, and waits until the next page is whole. @param {import("playwright-core").Locator} link */
const follow = (link) => Promise.all([link.page().waitForEvent("load"), link.click()]);

/**
 * Fails on any error in the page, and on any request for anything but the dashboard itself.
 * @param {string} name
 * @param {(home: Home, open: (path?: string, ...options: string[]) => Promise<import("playwright-core").Page>) => Promise<void>} body
 */
function browsing(name, body) {
  test(name, async () => {
    const [home, context] = [new Home(), await browser.newContext({ viewport: { width: 1300, height: 900 } })];
    /** @type {string[]} */
    const faults = [];
    context.setDefaultTimeout(PATIENCE_MS);
    home.env.TZ = ZONE;
    /** An empty path stays on the printed link's page. @param {string[]} options */
    const open = async (path = "/", ...options) => {
      const [link, page] = [await home.serve(...options), await context.newPage()];
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (said) => said.text().includes("Content Security Policy") && faults.push(said.text()));
      page.on("request", (request) => {
        const url = new URL(request.url());
        if (url.protocol !== "file:" && (url.origin !== link.origin || url.pathname.includes("beacon")))
          faults.push(url.href);
      });
      await page.goto(link.href);
      const firstPage = page.url();
      // The first figures come before the conversations.
      await page.goto(`${link.origin}/files`);
      await page.getByText("still being copied").waitFor({ state: "detached" });
      await page.goto(path ? link.origin + path : firstPage);
      return page;
    };
    try {
      await body(home, open);
      assert.deepEqual(faults, []);
    } finally {
      await context.close();
      await home.remove();
    }
  });
}

/** Three sessions on two days, of which one has no price, and an older one. @param {Home} home */
function work(home) {
  const cart = new Claude(home, { id: "cart", at: daysAgo(3) });
  cart.prompt("Why is the total a cent off?").tool("Bash", { command: "pytest" }, "1 failed: wombat", CALL);
  cart.edit("cart.py", "x = 1", "x = 2", CALL).answer("It **rounds** twice:\n\n```python\nreturn 'once'\n```", CALL);
  const helper = new Claude(home, { id: "cart", at: cart.at, subagent: "helper" });
  helper.prompt("Look around").answer("A pangolin is in the invoice.", CALL);
  cart.at = daysAgo(2);
  cart.prompt("Now add a test").answer("Added.", CALL).title("Fix the rounding");
  new Codex(home, { id: "feed", at: daysAgo(3), project: "shop/blog" })
    .prompt("Add a feed")
    .answer("Done.", { input: 2_000_000 });
  new Codex(home, { id: "own", at: daysAgo(2), model: "house-coder" })
    .prompt("Tag posts")
    .answer("Done.", { input: 777 });
  new Claude(home, { id: "old", at: daysAgo(70) }).prompt("Start a shop").answer("Started.", CALL);
}

browsing("the figures and the CSV are the command line's", async (home, open) => {
  work(home);
  const [page, report] = [await open(), home.json("report", "--by", "model", "--since", "30d")];
  assert.equal(await page.textContent("#cost .cost"), "$5.75");
  assert.equal(dollars(report.totals.totalCost), "$5.75");
  assert.equal(
    await page.getAttribute("#tokens", "title"),
    `${report.totals.totalTokens.toLocaleString("en-US")} tokens`,
  );
  assert.equal(await page.textContent("#calls"), String(report.totals.calls));
  assert.equal(await page.textContent("#month .cost"), dollars(home.json().month.totalCost));
  /** @param {{ totalCost: number }} row */
  const cost = (row) => (row.totalCost > 0 ? dollars(row.totalCost) : "unpriced");
  assert.deepEqual(await page.locator("#by-model b .cost").allTextContents(), report.rows.map(cost));
  const days = home.json("report", "--by", "day", "--since", "30d").rows;
  assert.equal(days.length, 2);
  for (const row of days) {
    assert.equal(await page.textContent(`.bar[data-period="${row.day}"] .total .cost`), cost(row));
    assert.ok((await page.getAttribute(`.heat [data-period="${row.day}"]`, "title"))?.includes(cost(row)));
  }
  assert.match(await page.innerText(".notices"), /leaves out 777 tokens of house-coder/);

  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("CSV").click()]);
  const sheet = home.run("report", "--by", "day,agent", "--since", "30d", "--format", "csv");
  assert.equal(readFileSync(await download.path(), "utf8"), sheet);

  await page.goto(new URL("/sessions", page.url()).href);
  const [bySession] = await Promise.all([page.waitForEvent("download"), page.getByText("CSV").click()]);
  const dearestFirst = home.run("report", "--by", "session,agent,project", "--format", "csv");
  assert.match(dearestFirst, /\nfeed,.*\ncart,/);
  assert.equal(readFileSync(await bySession.path(), "utf8"), dearestFirst);
});

/** One sum of requests, with credits. @param {Home} home */
function droid(home) {
  const answer = { type: "message", id: "m", timestamp: new Date(daysAgo(1)), message: { role: "assistant" } };
  home.append(".factory/sessions/s.jsonl", `${JSON.stringify(answer)}\n`);
  const settings = { model: "house-coder", tokenUsage: { inputTokens: 5, factoryCredits: 12 } };
  home.append(".factory/sessions/s.settings.json", JSON.stringify(settings));
}

browsing("a sum of requests is not counted as a call", async (home, open) => {
  work(home);
  droid(home);
  const page = await open("/?since=all");
  assert.equal(await page.textContent("#calls"), "8");
  await follow(page.locator("#calls"));
  assert.match(await page.innerText("#others"), /^and 1 record of summed requests/);
  assert.equal(await page.textContent("h1"), "8 calls");
  await page.goto(new URL("/calls?agent=droid", page.url()).href);
  assert.equal(await page.textContent("h1"), "An unknown number of calls");
});

browsing("a budget's link and --project take the projects below, as a report does", async (home, open) => {
  for (const project of ["shop", "shop/blog"]) new Claude(home, { project, at: Date.now() - 2000 }).answer("Hi.", CALL);
  home.append(".config/pawtrail/config.toml", '[[budgets]]\nper = "month"\nusd = 50\nproject = "/home/ada/shop"\n');
  const page = await open("", "--project", "/home/ada/shop");
  assert.equal(await page.textContent("#cost .cost"), "$0.90");
  await follow(page.locator("#limits a", { hasText: "$0.90 of $50.00" }));
  assert.match(await page.innerText("#total"), /^\$0\.90/);
  await page.goBack();
  await page.locator(".menu summary.chosen").click();
  await page.click('.options [title="/home/ada/shop/blog"]');
  await page.waitForURL(/only-project/);
  assert.equal(await page.textContent("#cost .cost"), "$0.45");
  const both = await page.goto(`${page.url()}&project=shop`);
  assert.equal(both?.status(), 400);
});

browsing("every figure of the overview leads to what it comes from", async (home, open) => {
  work(home);
  droid(home);
  new Claude(home, { at: Date.now() - 2000 }).answer("Hi.", { ...CALL, read: 50_000 });
  home.append(".config/pawtrail/config.toml", "[agents.claude]\nplan = 200\n");
  const page = await open();
  const overview = page.url();
  assert.deepEqual(await page.locator(":is(dd, .hero):not(:has(a[href]))").allTextContents(), []);
  assert.equal(await page.locator(":is(#projection, #cache .hero) > a[href], #misses[href]").count(), 3);
  for (const link of ["#plan", "#tokens-today", "a.apart"]) {
    await page.goto(overview);
    const figure = await page.innerText(link);
    await page.click(link);
    await page.waitForURL(/sessions/);
    assert.ok((await page.innerText(".list .toolbar")).includes(figure), link);
  }
  assert.equal(await page.textContent("h1"), "1 session");
});

browsing("a long list shows its start, and the rest when asked", async (home, open) => {
  for (let number = 0; number < 40; number++) {
    const log = new Claude(home, { project: `p${number}`, at: Date.now() - 5000 }).answer("Hi.", CALL);
    hookState(log, "waiting_for_input", "May I?");
  }
  const page = await open();
  for (const { path, fold, rows, capped } of [
    { path: "/", fold: "#by-project summary", rows: "#by-project .share", capped: 35 },
    { path: "/", fold: ".menu summary:text('Project')", rows: ".options [title^='/home']", capped: 30 },
    { path: "/live", fold: undefined, rows: ".row.live", capped: 30 },
  ]) {
    await page.goto(new URL(path, page.url()).href);
    if (fold) await page.click(fold);
    assert.equal(await page.locator(rows).count(), capped);
    await page.locator(".rest:visible", { hasText: `${40 - capped} more` }).click();
    await page.waitForURL(/unfold/);
    assert.equal(await page.locator(`${rows}:visible`).count(), 40);
  }
});

browsing("a day leads to its sessions, a transcript, a call, its rates and its file", async (home, open) => {
  work(home);
  const page = await open();
  await follow(page.locator(`.bar[data-period="${date(3)}"]`));
  assert.deepEqual(await page.locator("#list .row .title").allTextContents(), ["Add a feed", "Fix the rounding"]);
  assert.deepEqual(await page.locator("#list .row span.cost span.cost").allTextContents(), ["$3.50", "$1.80"]);
  await follow(page.getByText("Fix the rounding"));
  assert.equal(await page.textContent("#session-cost"), dollars(home.json("session", "--id", "cart").totalCost));
  assert.equal(await page.textContent(".answer strong"), "rounds");
  assert.equal(await page.textContent(".answer .s-string"), "'once'");
  assert.deepEqual(await page.locator(".diff :is(del, ins)").allTextContents(), ["x = 1", "x = 2"]);
  assert.match(await page.innerText(".subagent > summary"), /\$0\.45/);
  assert.equal(await page.getByText("1 failed: wombat").isVisible(), false);
  await page.getByText("pytest").first().click();
  assert.equal(await page.getByText("1 failed: wombat").isVisible(), true);

  await follow(page.locator("#turn-1 .turn-heading a", { hasText: "$1.80" }));
  assert.match(await page.innerText("#total"), /^\$1\.80/);
  assert.equal(await page.locator(".call").count(), 4);
  assert.match(await page.innerText(".call[open] table"), /Output\s+10,000\s+at \$15 a million/);
  assert.equal(await page.innerText(".call[open] [data-fact=file]"), "~/.claude/projects/-home-ada-shop/cart.jsonl");
});

browsing("filters and order live in the URL, and a project is not the one below it", async (home, open) => {
  work(home);
  const page = await open();
  await follow(page.locator('#by-project [title="/home/ada/shop"]'));
  assert.match(await page.innerText("#total"), /^\$2\.25/);
  await follow(page.getByRole("link", { name: "Clear" }));
  await page.locator(".menu summary", { hasText: "Agent" }).click();
  await page.click('.options [title="codex"]');
  await page.waitForURL(/agent=codex/);
  await page.getByRole("link", { name: "Title" }).click();
  await page.waitForURL(/sort=title/);
  await page.getByRole("link", { name: "Title" }).click();
  await page.waitForURL(/reverse/);
  await page.reload();
  await page.getByText("Tag posts").waitFor();
  assert.deepEqual(await page.locator("#list .row .title").allTextContents(), ["Tag posts", "Add a feed"]);
  const response = await page.goto(new URL("/?since=soon", page.url()).href);
  assert.equal(response?.status(), 400);
  assert.match(await page.innerText("main"), /soon is not a date/);
});

browsing("a second machine can be stacked by and filtered on", async (home, open) => {
  const other = new Home();
  new Claude(other, { at: daysAgo(1) }).prompt("Hello from afar").answer("Hello.", CALL);
  renameSync(other.folder, join(home.folder, "other"));
  home.append(".config/pawtrail/config.toml", '[[homes]]\npath = "~/other"\nmachine = "laptop"\n');
  work(home);
  const page = await open("/?by=machine");
  assert.match(await page.innerText(".legend"), /laptop\s+\$0\.45/);
  await follow(page.locator('#by-machine [title="laptop"]'));
  await page.getByText("Hello from afar").waitFor();
  assert.equal(await page.locator("#list .row").count(), 1);
});

browsing("search answers an unfinished word, and the keyboard opens the hit", async (home, open) => {
  work(home);
  const page = await open("/sessions");
  await page.getByText("Fix the rounding").waitFor();
  for (const [typed, text] of /** @type {const} */ ([
    ["womb", "1 failed: wombat"],
    ["pango", "A pangolin is in the invoice."],
  ])) {
    await page.keyboard.press("Control+k");
    await page.keyboard.type(typed);
    await page.locator("#found mark", { hasText: typed }).waitFor();
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    await page.locator(".transcript .chosen").getByText(text, { exact: true }).last().waitFor();
  }
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("4")]);
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  assert.match(await page.innerText(".change"), /Why is the total a cent off\?\s+x = 1\s+x = 2/);
});

browsing("an appended call appears, and what was unfolded stays so", async (home, open) => {
  const log = new Claude(home, { id: "busy", at: daysAgo(1) });
  log.prompt("Run the tests").tool("Bash", { command: "pytest" }, "24 passed", CALL);
  const page = await open("/sessions?open=claude/busy");
  await page.click(".step summary");
  log.answer("All is well.", CALL);
  await page.getByText("All is well.").waitFor();
  assert.equal(await page.textContent("#session-cost"), "$0.90");
  assert.equal(await page.getByText("24 passed").isVisible(), true);
  assert.match(await page.innerText("#age"), /^Updated/);
  await home.stopServing();
  await page.locator("#age.stale", { hasText: "Offline" }).waitFor();
});

browsing("the first screen shows limits, and who has begun to wait", async (home, open) => {
  const log = new Codex(home, { at: Date.now() - 60_000 });
  log
    .prompt("Ship it")
    .answer("Nearly.", CALL)
    .quotas([83, Date.now() + HOUR], [9, Date.now() - 1]);
  home.append(".config/pawtrail/config.toml", '[[budgets]]\nper = "month"\nusd = 50\n');
  const page = await open();
  const limits = await page.innerText("#limits");
  assert.match(limits, /Codex 5h\s+83%/);
  assert.match(limits, /Codex 7d\s+–\s+expired/);
  assert.match(limits, /of \$50\.00/);
  hookState(log, "waiting_for_input", "Allow git push?");
  await page.locator("#waiting .waits", { hasText: "Allow git push?" }).waitFor();
  assert.match(await page.title(), /^\(1\)/);
});

browsing("the watchdog's findings are in plain sight", async (home, open) => {
  new Claude(home, { at: daysAgo(1), model: "claude-sonnet-4-6-20991231" }).prompt("Hello").answer("Hello.", CALL);
  const run = (/** @type {number} */ back, /** @type {string} */ line) =>
    `## ${date(back)} loop-watchdog\n\n- **${line}\n\n`;
  const runs = [run(2, "Finding:** `rates/litellm/a`: It differs."), run(1, "Note:** `rates/litellm/a`: Known.")];
  home.append(".local/share/pawtrail/watchdog.md", runs.join(""));
  const notices = await (await open()).innerText(".notices");
  assert.match(notices, /claude-sonnet-4-6-20991231 is billed as/);
  assert.match(notices, new RegExp(`On ${date(1)} the watchdog had 1 finding on rates`));
});

browsing("hostile text stays text and fetches nothing, on every page and in a file", async (home, open) => {
  const markdown = `${HOSTILE}\n\ninline ${HOSTILE} ![pixel](/beacon.png) [run](javascript:document.title='ran')\n\n\`\`\`"><b>\n${HOSTILE}\n\`\`\`\n\n|a|\n|-:|\n|\u202eb|`;
  const log = new Claude(home, { id: "evil", at: daysAgo(1), model: HOSTILE, project: "<img src=beacon>" });
  log.prompt(HOSTILE).think(markdown, CALL).tool(HOSTILE, { command: HOSTILE }, HOSTILE, CALL);
  log.edit('"><img src=beacon>.html', "", HOSTILE, CALL).answer(markdown, CALL).title(HOSTILE);
  home.append("shown.html", home.run("show", "evil", "--format", "html"));
  const [page, file] = [await open("/search?q=onerror"), encodeURIComponent(home.json("files").files[0].path)];
  await page.locator(".hit").first().waitFor();
  const paths = [
    "/search?q=onerror",
    "/?by=model",
    "/sessions?open=claude/evil",
    "/calls",
    `/files?file=${file}`,
    `/?model=${encodeURIComponent(HOSTILE)}`,
  ];
  const urls = [...paths.map((path) => new URL(path, page.url())), pathToFileURL(join(home.folder, "shown.html"))];
  for (const { href } of urls) {
    await page.goto(href);
    const text = (await page.textContent("body")) ?? "";
    assert.ok(text.includes(HOSTILE) && !text.includes("\u202e"), href);
    assert.equal(
      await page.locator("body :is(script, img:not([src='/paw.svg']), [href^=javascript], [style])").count(),
      0,
      href,
    );
    assert.notEqual(await page.title(), "ran", href);
  }
});

browsing("a session of thousands of turns comes a part at a time", async (home, open) => {
  const log = new Claude(home, { id: "long", at: daysAgo(2) });
  for (let turn = 1; turn <= 2000; turn++) log.prompt(`Question ${turn}`).answer(`Answer ${turn}`, CALL);
  log.tool("Bash", { command: "make" }, `${"noise\n".repeat(5000)}the last line`, CALL);
  const page = await open("/sessions?open=claude/long");
  await page.locator("#turn-1").waitFor();
  assert.equal(await page.locator(".turn").count(), 75);
  await follow(page.getByRole("link", { name: "Last", exact: true }).first());
  await page.click("#turn-2000 .step summary");
  assert.equal(await page.getByText("the last line").count(), 0);
  await page.getByText("Show the rest").click();
  await page.getByText("the last line").waitFor();
});

browsing("no page is wider than a phone, and a chosen theme stays", async (home, open) => {
  work(home);
  const page = await open("/files");
  await page.getByText("cart.py").waitFor();
  await page.setViewportSize({ width: 360, height: 700 });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.click("#theme");
  for (const path of [
    "/",
    "/sessions",
    "/sessions?open=claude/cart",
    "/calls?session=cart",
    "/live",
    "/files",
    "/agents",
    "/search?q=total",
  ]) {
    await page.goto(new URL(path, page.url()).href);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), path);
    assert.notEqual(await background(), light, path);
  }
});

browsing("empty pages say why they are empty", async (home, open) => {
  home.append(".config/pawtrail/config.toml", "[history]\nenabled = false\n");
  const page = await open();
  assert.match(await page.innerText("main"), /No agent's logs were found/);
  work(home);
  const second = await open("/sessions?open=claude/cart");
  assert.match(await second.innerText(".session"), /\$2\.25[\s\S]*History is off/);
  await second.goto(new URL("/?model=none", second.url()).href);
  assert.match(await second.innerText("main"), /No call has the model none[\s\S]*No calls match/);
  await second.goto(new URL("/?agent=catpaw", second.url()).href);
  assert.match(await second.innerText("main"), /catpaw is switched off/);
});
