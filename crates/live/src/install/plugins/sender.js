import { spawn, spawnSync } from "node:child_process";

/**
 * Hands events to `pawtrail hook`, one process after another, without making the agent wait.
 * @param {string} agent
 * @returns {(describe: () => object | undefined) => void} Never throws, since an error in a plugin blocks a tool.
 */
export function sender(agent) {
  const program = "PROGRAM";
  const call = ["hook", agent];
  /** @type {import("node:child_process").SpawnOptions} */
  const options = { stdio: ["pipe", "ignore", "ignore"], timeout: 5000, windowsHide: true };
  /** @type {string[]} */
  const queue = [];

  async function drain() {
    for (; queue.length > 0; queue.shift()) {
      await new Promise((done) => {
        const child = spawn(program, call, options).on("error", done).on("close", done);
        child.stdin?.on("error", done).end(queue[0]);
      }).catch(() => {});
    }
  }

  // A run without a terminal ends right after its last events.
  process.on("exit", () => {
    for (const input of queue.splice(0)) spawnSync(program, call, { ...options, input });
  });

  return (describe) => {
    try {
      const event = describe();
      if (event && queue.push(JSON.stringify(event)) === 1) void drain();
    } catch {
      // The pet misses one event.
    }
  };
}
