// Plays OpenCode or Pi to an installed plugin: node drive_plugin.mjs PLUGIN
// Each line of input is {hook, payload}, for Pi with {session, cwd}. A line is printed once its hooks have ended.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

const plugin = await import(`data:text/javascript,${encodeURIComponent(readFileSync(process.argv[2] ?? "", "utf8"))}`);

/** @type {Record<string, (first: unknown, second?: unknown) => unknown>} */
const handlers = (await plugin.Pawtrail?.({ directory: "/home/dev/shop" })) ?? {};
plugin.default?.({ on: (/** @type {string} */ name, /** @type {() => void} */ handler) => (handlers[name] = handler) });

// Node.js 18 has this, but its types do not.
const runtime = /** @type {NodeJS.Process & { getActiveResourcesInfo(): string[] }} */ (process);

for await (const line of createInterface({ input: process.stdin })) {
  const { hook, payload, session, cwd, exit } = JSON.parse(line);
  const context = { cwd, sessionManager: { getSessionId: () => session } };
  const [first, second] = plugin.default ? [payload, context] : [payload.input ?? { event: payload }, payload.output];
  if ((await handlers[hook]?.(first, second)) !== undefined) throw new Error(`${hook} gave the agent an answer`);
  if (exit) process.exit();
  while (runtime.getActiveResourcesInfo().includes("ProcessWrap")) await setTimeout(1);
  console.log();
}
