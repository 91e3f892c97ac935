// Who is let in.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Home } from "./home.js";

const home = new Home();
const link = await home.serve("--since", "7d");
after(() => home.remove());

/** @param {string} path @param {Record<string, string>} headers @returns {Promise<import("node:http").IncomingMessage>} */
async function ask(path, headers = {}) {
  const [response] = await once(get({ host: link.hostname, port: link.port, path, headers, agent: false }), "response");
  return response.resume();
}

const welcome = await ask(`/${link.search}`);
const cookie = welcome.headers["set-cookie"]?.[0]?.split(";")[0] ?? "";

test("the printed link trades its token for a cookie, and keeps the command's filters", async () => {
  assert.equal(link.hostname, "127.0.0.1");
  assert.deepEqual([welcome.statusCode, welcome.headers.location], [303, "/?since=7d"]);
  assert.match(welcome.headers["set-cookie"]?.[0] ?? "", /HttpOnly; SameSite=Strict/);
  const page = await ask("/", { cookie: `other=é; ${cookie}` });
  assert.equal(page.statusCode, 200);
  assert.match(
    String(page.headers["content-security-policy"]),
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
});

test("a request without the token is refused", async () => {
  for (const path of [
    "/",
    "/sessions",
    "/search/hits?q=a",
    "/usage.csv",
    "/changes",
    "/app.js",
    "/nothing",
    "/?token=0",
  ]) {
    assert.equal((await ask(path)).statusCode, 401, path);
    assert.equal((await ask(path, { cookie: cookie.slice(0, -1) })).statusCode, 401, path);
  }
});

test("a foreign Host or Origin is refused, even with the token", async () => {
  for (const host of ["pawtrail.example", `localhost.example:${link.port}`]) {
    assert.equal((await ask(`/${link.search}`, { cookie, host })).statusCode, 403, host);
  }
  for (const origin of ["https://pawtrail.example", "http://127.0.0.1:1", "null"]) {
    assert.equal((await ask("/", { cookie, origin })).statusCode, 403, origin);
  }
  assert.equal((await ask("/", { cookie, origin: link.origin })).statusCode, 200);
});

test("the link that is handed to a browser works once", { timeout: 120_000 }, async () => {
  home.append("browser.sh", 'echo "$1" >opening; mv opening opened');
  home.env.BROWSER = "/bin/sh browser.sh %s";
  await home.start("serve", "--port", "0");
  while (!home.has("opened")) await setTimeout(50);
  const opened = readFileSync(join(home.folder, "opened"), "utf8").trim();
  const status = async () => (await fetch(opened, { redirect: "manual" })).status;
  assert.deepEqual([await status(), await status()], [303, 401]);
});

test("a taken port gets a clear message", async () => {
  await assert.rejects(
    home.start("serve", "--no-open", "--port", link.port),
    new RegExp(`port ${link.port} is taken.*--port`),
  );
});
