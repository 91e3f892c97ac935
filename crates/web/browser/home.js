// A scratch home, pawtrail run in it with nothing of the real environment, and a browser to look at it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const BINARY = resolve(
  process.env.PAWTRAIL ?? fileURLToPath(new URL("../../../target/debug/pawtrail", import.meta.url)),
);

export class Home {
  folder = mkdtempSync(join(tmpdir(), "pawtrail-web-"));
  /** @type {Record<string, string>} */
  env = { HOME: this.folder, TZ: "UTC" };
  /** @type {import("node:child_process").ChildProcess[]} */
  #servers = [];

  /** @param {string} below @param {string} text */
  append(below, text) {
    const path = join(this.folder, below);
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, text);
  }

  /** @param {string} below */
  has(below) {
    return existsSync(join(this.folder, below));
  }

  /** @param {string[]} words */
  run(...words) {
    return execFileSync(BINARY, words, { env: this.env, cwd: this.folder, encoding: "utf8", stdio: "pipe" });
  }

  /** @param {string[]} words */
  json(...words) {
    return JSON.parse(this.run(...words, "--json"));
  }

  /** @param {string[]} words */
  serve(...words) {
    return this.start("serve", "--no-open", "--port", "0", ...words);
  }

  /** Returns the link that it prints. @param {string[]} words */
  async start(...words) {
    const server = spawn(BINARY, words, { env: this.env, cwd: this.folder });
    const closed = once(server, "close");
    this.#servers.push(server);
    let said = "";
    server.stderr.on("data", (piece) => {
      said += piece;
    });
    for await (const line of createInterface(server.stdout)) return new URL(line);
    await closed;
    throw new Error(`pawtrail serve printed no link: ${said}`);
  }

  async stopServing() {
    await Promise.all(this.#servers.splice(0).map((server) => server.kill() && once(server, "exit")));
  }

  async remove() {
    await this.stopServing();
    rmSync(this.folder, { recursive: true });
  }
}

export function launchChromium() {
  const places = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = places.find(existsSync);
  if (!executablePath) throw new Error("chromium is not on PATH");
  const { folder } = new Home();
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return chromium.launch({ executablePath, args: ["--disable-quic"], env: { HOME: folder, PATH: process.env.PATH } });
}
