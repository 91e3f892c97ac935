import { sender } from "./sender.js";

/** @typedef {{ stopReason?: string, errorMessage?: string }} Outcome */
/**
 * @typedef {{ text?: string, toolName?: string, args?: { command?: string }, isError?: boolean, aborted?: boolean,
 *   messages?: Outcome[] }} PiEvent
 */
/** @typedef {{ cwd: string, sessionManager: { getSessionId(): string } }} Context */

// Not `tool_call`: that one decides whether the tool runs.
const WANTED = [
  "session_start",
  "session_shutdown",
  "input",
  "tool_execution_start",
  "tool_execution_end",
  "ui_prompt_start",
  "ui_prompt_end",
  "agent_settled",
];

/** @param {{ on(name: string, handler: (event: PiEvent, context: Context) => void): void }} pi */
export default function (pi) {
  const send = sender("pi");
  /** @type {Outcome | undefined} */
  let outcome;

  // An automatic retry can follow, so the outcome counts only once the agent has settled.
  pi.on("agent_end", (event) => {
    outcome = event?.messages?.at(-1);
  });
  for (const hook of WANTED) {
    pi.on(hook, (event, context) =>
      send(() => {
        const { text, toolName, args, isError, aborted } = event;
        const { stopReason, errorMessage } = (hook === "agent_settled" && outcome) || {};
        const payload = {
          text,
          toolName,
          args: { command: args?.command },
          isError,
          aborted,
          stopReason,
          errorMessage,
        };
        return { hook, session: context.sessionManager.getSessionId(), cwd: context.cwd, payload };
      }),
    );
  }
}
