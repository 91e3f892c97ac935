// Writes made-up sessions as the agents would.

import { randomUUID } from "node:crypto";
import { utimesSync } from "node:fs";
import { join } from "node:path";

/** @typedef {{ input?: number, read?: number, write?: number, output?: number }} Counts */
/** @typedef {{ id?: string, project?: string, model?: string, at: number }} Start */

class Log {
  /** @param {import("./home.js").Home} home @param {Start} start @param {string} model */
  constructor(home, start, model) {
    this.home = home;
    this.id = start.id ?? randomUUID();
    this.project = start.project ?? "shop";
    this.cwd = `/home/ada/${this.project}`;
    this.model = start.model ?? model;
    this.at = start.at;
    this.file = "";
  }

  /** Each line comes a second after the last. */
  now() {
    this.at += 1000;
    return new Date(this.at).toISOString();
  }

  /** So that it does not pass for a session at work. */
  backdate() {
    utimesSync(join(this.home.folder, this.file), new Date(this.at), new Date(this.at));
  }

  /** @param {object} line */
  write(line) {
    this.home.append(this.file, `${JSON.stringify(line)}\n`);
    return this;
  }
}

export class Claude extends Log {
  /** @param {import("./home.js").Home} home @param {Start & { subagent?: string }} start */
  constructor(home, start) {
    super(home, start, "claude-sonnet-4-6");
    this.subagent = start.subagent;
    const below = this.subagent ? `/subagents/agent-${this.subagent}` : "";
    this.file = `.claude/projects/${this.cwd.replaceAll("/", "-")}/${this.id}${below}.jsonl`;
  }

  /** @param {string} type @param {object} message @param {object} [more] */
  #line(type, message, more) {
    const thread = { parentUuid: null, isSidechain: Boolean(this.subagent), agentId: this.subagent };
    const about = { timestamp: this.now(), cwd: this.cwd, sessionId: this.id, version: "2.1.358", gitBranch: "main" };
    return this.write({ ...thread, type, message: { role: type, ...message }, ...more, uuid: randomUUID(), ...about });
  }

  /** @param {object[]} content @param {Counts} counts */
  #call(content, { input = 0, read = 0, write = 0, output = 0 }) {
    const cache = { cache_creation_input_tokens: write, cache_read_input_tokens: read };
    const usage = { input_tokens: input, ...cache, output_tokens: output };
    const message = { id: `msg_${randomUUID()}`, model: this.model, content, stop_reason: "end_turn", usage };
    return this.#line("assistant", message, { requestId: `req_${randomUUID()}` });
  }

  /** @param {string} text */
  prompt(text) {
    return this.#line("user", { content: text });
  }

  /** @param {string} text @param {Counts} counts */
  answer(text, counts) {
    return this.#call([{ type: "text", text }], counts);
  }

  /** @param {string} thinking @param {Counts} counts */
  think(thinking, counts) {
    return this.#call([{ type: "thinking", thinking }], counts);
  }

  /** @param {string} name @param {object} input @param {string} output @param {Counts} counts */
  tool(name, input, output, counts, failed = false) {
    const id = `toolu_${randomUUID()}`;
    this.#call([{ type: "tool_use", id, name, input }], counts);
    return this.#line("user", {
      content: [{ tool_use_id: id, type: "tool_result", content: output, is_error: failed }],
    });
  }

  /** @param {string} file @param {string} before @param {string} after @param {Counts} counts */
  edit(file, before, after, counts) {
    const input = { file_path: `${this.cwd}/${file}`, old_string: before, new_string: after };
    return this.tool("Edit", input, "The file has been updated.", counts);
  }

  /** @param {string} title */
  title(title) {
    return this.write({ type: "ai-title", aiTitle: title, sessionId: this.id });
  }
}

export class Codex extends Log {
  /** @param {import("./home.js").Home} home @param {Start} start */
  constructor(home, start) {
    super(home, start, "gpt-5.3-codex");
    const time = new Date(this.at).toISOString().slice(0, 19).replaceAll(":", "-");
    this.file = `.codex/sessions/${time.slice(0, 10).replaceAll("-", "/")}/rollout-${time}-${this.id}.jsonl`;
    this.#line("session_meta", { id: this.id, cwd: this.cwd, cli_version: "0.177.4", model_provider: "openai" });
    this.#line("turn_context", { turn_id: randomUUID(), model: this.model });
  }

  /** @param {string} type @param {object} payload */
  #line(type, payload) {
    return this.write({ timestamp: this.now(), type, payload });
  }

  /** @param {string} type @param {object} content */
  #item(type, content) {
    return this.#line("event_msg", { type: "item_completed", item: { type, id: randomUUID(), content: [content] } });
  }

  /** @param {string} text */
  prompt(text) {
    return this.#item("UserMessage", { type: "text", text });
  }

  /** @param {string} text @param {Counts} counts */
  answer(text, { input = 0, read = 0, write = 0, output = 0 }) {
    const usage = { input_tokens: input + read + write, cached_input_tokens: read, output_tokens: output };
    this.#item("AgentMessage", { type: "Text", text });
    return this.#line("token_usage_record", { response_id: randomUUID(), model: this.model, usage });
  }

  /** @param {[percent: number, resetsAt: number]} hours @param {[percent: number, resetsAt: number]} week */
  quotas(hours, week) {
    /** @param {number} minutes @param {[number, number]} reading */
    const window = (minutes, [percent, resetsAt]) => ({
      used_percent: percent,
      window_minutes: minutes,
      resets_at: Math.floor(resetsAt / 1000),
    });
    const limits = { primary: window(300, hours), secondary: window(10_080, week), plan_type: "plus" };
    return this.#line("event_msg", { type: "token_count", info: null, rate_limits: limits });
  }
}

export class Gemini extends Log {
  /** @param {import("./home.js").Home} home @param {Start} start */
  constructor(home, start) {
    super(home, start, "gemini-2.5-pro");
    const folder = `.gemini/tmp/${this.project}`;
    this.file = `${folder}/chats/session-${this.id}.jsonl`;
    if (!home.has(folder)) home.append(`${folder}/.project_root`, this.cwd);
    this.write({ sessionId: this.id, projectHash: "0", startTime: this.now(), kind: "main" });
  }

  /** @param {string} text */
  prompt(text) {
    return this.write({ id: randomUUID(), timestamp: this.now(), type: "user", content: [{ text }] });
  }

  /** @param {string} content @param {Counts} counts */
  answer(content, { input = 0, read = 0, write = 0, output = 0 }) {
    const prompt = input + read + write;
    const tokens = { input: prompt, output, cached: read, thoughts: 0, tool: 0, total: prompt + output };
    return this.write({ id: randomUUID(), timestamp: this.now(), type: "gemini", content, tokens, model: this.model });
  }
}

/**
 * What a hook leaves in the live folder.
 * @param {Claude | Codex} log @param {string} state @param {string} [asking]
 */
export function hookState(log, state, asking) {
  const origin = log instanceof Claude ? "claude_code" : "codex";
  const [at, later] = [log.at, log.at + 3_600_000].map((time) => new Date(time).toISOString());
  const slice = {
    schema_version: 10,
    origin,
    session_id: log.id,
    activity_state: state,
    updated_at: at,
    prompt_started_at: at,
    source_event: { origin, kind: "tool_use", name: "Bash", repo_root: log.cwd },
    attention: asking && { reason_kind: "input_requested", summary: asking, created_at: at, expires_at: later },
  };
  log.home.append(`.codogotchi/state.d/${origin}:${log.id}.json`, JSON.stringify(slice));
}
