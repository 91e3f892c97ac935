import { sender } from "./sender.js";

/** @typedef {{ id: string, title?: string, parentID?: string }} Session */
/** @typedef {{ type: string, properties: { sessionID?: string, info?: Session, error?: unknown } }} BusEvent */
/** @typedef {{ sessionID: string, tool: string, args?: { command?: string } }} ToolCall */

const WANTED = /^(session\.(created|deleted|idle|error)|(permission|question)\.(asked|replied|rejected))$/;

/** @param {{ directory: string }} context */
export const Pawtrail = async ({ directory }) => {
  const send = sender("opencode");
  /** @type {Map<string | undefined, Session>} */
  const sessions = new Map();

  /**
   * A subagent is a session of its own, and counts for the one at the top.
   * @param {string} hook
   * @param {string | undefined} session
   * @param {object} payload
   */
  function about(hook, session, payload) {
    let top = session;
    while (sessions.get(top)?.parentID) top = sessions.get(top)?.parentID;
    const title = sessions.get(top)?.title;
    const session_title = title?.startsWith("New session - ") ? undefined : title;
    return { hook, session, parent: top === session ? undefined : top, session_title, cwd: directory, payload };
  }

  return {
    /** @param {{ event: BusEvent }} input */
    event: async (input) =>
      send(() => {
        const { type, properties } = input.event;
        if (type.startsWith("session.") && properties.info) sessions.set(properties.info.id, properties.info);
        const session = properties.sessionID ?? properties.info?.id;
        return session && WANTED.test(type) ? about(type, session, { error: properties.error }) : undefined;
      }),
    /** @type {(input: { sessionID: string }, output: { parts: { text?: string, synthetic?: boolean }[] }) => Promise<void>} */
    "chat.message": async (input, output) =>
      send(() => about("chat.message", input.sessionID, { parts: output.parts.filter((part) => part.text) })),
    /** @type {(input: ToolCall, output: Pick<ToolCall, "args">) => Promise<void>} */
    "tool.execute.before": async (input, output) =>
      send(() =>
        about("tool.execute.before", input.sessionID, { tool: input.tool, args: { command: output.args?.command } }),
      ),
    /** @param {ToolCall} input */
    "tool.execute.after": async (input) =>
      send(() =>
        about("tool.execute.after", input.sessionID, { tool: input.tool, args: { command: input.args?.command } }),
      ),
  };
};
