// Ten months of a made-up developer's work, up to now.

import { Claude, Codex, Gemini, hookState } from "./logs.js";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const TASKS = {
  shop: [
    "Move checkout to the new tax service",
    "Index orders by customer",
    "Add gift cards to the cart",
    "Find why refunds are sent twice",
    "Split the invoice module",
    "Make the search page load faster",
  ],
  "billing-api": [
    "Retry failed webhooks with backoff",
    "Migrate subscriptions to Postgres 17",
    "Write tests for proration",
    "Rate-limit the export endpoint",
    "Remove the legacy coupon tables",
  ],
  "mobile-app": [
    "Fix the crash on rotating the camera",
    "Add offline drafts",
    "Upgrade the navigation library",
    "Translate the onboarding screens",
  ],
  infra: ["Cut the CI time in half", "Rotate the staging certificates", "Alert on queue depth"],
  blog: ["Add an RSS feed", "Proofread the post about sourdough"],
};

let seed = 11;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

/** The first ones are the likelier. @template T @param {T[]} choices */
const pick = (choices) => /** @type {T} */ (choices[Math.floor(random() ** 1.7 * choices.length)]);

/** A conversation's counts, call after call. */
function growing() {
  let read = 18_000;
  return () => {
    const write = Math.round(1500 + random() * 6000);
    const missed = random() < 0.02;
    const counts = {
      input: 6,
      read: missed ? 0 : read,
      write: missed ? read + write : write,
      output: Math.round(300 + random() * 2400),
    };
    read = read > 160_000 ? 30_000 : read + write;
    return counts;
  };
}

/** @param {import("./home.js").Home} home @param {number} at @param {number} calls */
function someSession(home, at, calls) {
  const [project, tasks] = pick(Object.entries(TASKS));
  const [start, next, chance] = [{ at, project }, growing(), random()];
  const model = pick(["claude-opus-4-6", "claude-sonnet-4-6", "claude-haiku-4-5"]);
  const log = chance < 0.5 ? new Claude(home, { ...start, model }) : new (chance < 0.82 ? Codex : Gemini)(home, start);
  const task = tasks[Math.floor(random() * tasks.length)] ?? "";
  log.prompt(task);
  for (let call = 1; call <= calls; call++) {
    log.at += MINUTE;
    log.answer(`Step ${call} is done, and the tests still pass.`, next());
  }
  if (log instanceof Claude && random() < 0.5) {
    log.edit(
      "src/cart.py",
      "def total(items):\n    return 0",
      `def total(items):\n    # ${task}\n    return sum(items)`,
      next(),
    );
  }
  log.backdate();
}

/** @param {import("./home.js").Home} home @param {number} now */
function sessionInFull(home, now) {
  const [log, next] = [new Claude(home, { at: now - 26 * MINUTE, model: "claude-opus-4-6" }), growing()];
  log.prompt("The cart's total is a cent off the invoice when there is a discount. Find out why, and fix it.");
  log.think("Two places probably round differently. I should look at how each one sums its items.", next());
  log.tool(
    "Read",
    { file_path: "/home/ada/shop/src/cart.py" },
    "def total(items, discount):\n    return sum(round(item.price * (1 - discount), 2) for item in items)",
    next(),
  );
  const helper = new Claude(home, { id: log.id, at: log.at, subagent: "a3f9c21", model: "claude-haiku-4-5" });
  helper.prompt("List every place that rounds a price, with file and line.");
  helper.tool("Bash", { command: "grep -rn 'round(' src" }, "src/cart.py:13\nsrc/invoice.py:41", next());
  log.at = helper.answer("Prices are rounded in `src/cart.py`, per item, and in `src/invoice.py`, once.", next()).at;
  log.answer(
    "The cart rounds **each item**, while the invoice rounds **once**, at the end:\n\n| | Three items at $3.35, 10% off |\n|---|---|\n| Cart | $9.06 |\n| Invoice | $9.05 |\n\nI'll make the cart round once too.",
    next(),
  );
  log.edit(
    "src/cart.py",
    "def total(items, discount):\n    return sum(round(item.price * (1 - discount), 2) for item in items)",
    'def total(items, discount):\n    # Round once, as the invoice does.\n    exact = sum(item.price for item in items) * (1 - discount)\n    return exact.quantize(Decimal("0.01"), ROUND_HALF_UP)',
    next(),
  );
  log.tool(
    "Bash",
    { command: "pytest -q" },
    "NameError: name 'ROUND_HALF_UP' is not defined\n1 failed, 23 passed",
    next(),
    true,
  );
  log.edit("src/cart.py", "from decimal import Decimal", "from decimal import ROUND_HALF_UP, Decimal", next());
  log.tool("Bash", { command: "pytest -q" }, "24 passed", next());
  log.answer("Fixed: both now give $9.05.", next());
  for (const [prompt, answer] of [
    [
      "Add a test that would have caught it.",
      'This one fails on the old code:\n\n```python\ndef test_total_rounds_once():\n    items = [Item(price=Decimal("3.35"))] * 3\n    assert total(items, Decimal("0.1")) == Decimal("9.05")  # not 9.06\n```',
    ],
    [
      "Are old orders affected?",
      "Only what the cart *showed*:\n\n- Invoices were always right.\n- Nobody was charged the cart's figure.",
    ],
    ["Good. Commit it and push.", "Committed. Pushing needs your approval."],
  ]) {
    log.at += 7 * MINUTE;
    log.prompt(prompt ?? "").answer(answer ?? "", next());
  }
  hookState(log.title("Fix the cart's rounding"), "waiting_for_input", "Allow git push?");
}

/** @param {import("./home.js").Home} home */
export function fillWithDemo(home) {
  const now = Date.now();
  const midnight = now - (now % DAY);
  for (let back = 300; back >= 0; back--) {
    const day = midnight - back * DAY;
    const isWeekend = back > 0 && [0, 6].includes(new Date(day).getUTCDay());
    const sessions = isWeekend ? random() * 1.9 : (2 + random() * 5) * (1 - back / 400);
    for (let left = Math.floor(sessions); left > 0; left--) {
      const at = back > 0 ? day + (8 + random() * 10) * 60 * MINUTE : day + random() * (now - day) * 0.8;
      someSession(home, at, 12 + random() * (back < 70 ? 60 : 25));
    }
  }
  sessionInFull(home, now);
  const working = new Codex(home, { at: now - 3 * MINUTE, project: "billing-api" });
  working.prompt("Retry failed webhooks with backoff").answer("Running the tests.", { input: 61_000, output: 5200 });
  working.quotas([42, now + 130 * MINUTE], [83, now + 0.9 * DAY]);
  hookState(working, "testing");
  const editing = new Claude(home, { at: now - 9 * MINUTE, project: "mobile-app" });
  hookState(editing.prompt("Add offline drafts").answer("On it.", { write: 94_000, output: 7300 }), "editing");
  const local = new Codex(home, { at: midnight - 13 * DAY, project: "blog", model: "house-coder-2" });
  local.prompt("Tag the old posts").answer("Tagged.", { input: 182_400, output: 9100 }).backdate();
  home.append(".config/pawtrail/config.toml", '[[budgets]]\nper = "week"\nusd = 100\n');
}
