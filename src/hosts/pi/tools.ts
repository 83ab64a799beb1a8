// pi's tools: what a call to each one does, how it ended, and how the stand-in calls them.
import type { Dialect } from "../../model/script.ts";
import { fields, text } from "../../util/json.ts";
import { parseMcpAction } from "../tool-calls.ts";
import type { WireTraits } from "../wire-traits.ts";

const formatMcpName = (server: string, tool = ""): string => `mcp__${server}__${tool}`.replace(/\W/g, "_");

export const parseAction: WireTraits["parseAction"] = ({ name: given, input }, servers) => {
  const mcp = parseMcpAction(given, servers, formatMcpName);
  if (mcp) return mcp;
  // On a subscription to Claude, the names begin with a capital.
  const name = given.toLowerCase();
  const { path, command, server } = fields(input);
  if (name === "read") return { kind: "read", path: text(path) };
  if (name === "bash") return { kind: "shell", command: text(command) };
  if (name === "edit" || name === "write") return { kind: "edit", paths: [text(path)] };
  if (name === "read_mcp_resource") return { kind: "mcp", server: text(server), tool: name };
  if (/^(grep|find|ls)$/.test(name)) return { kind: "search" };
  return { kind: /^(tool_search|list_mcp_resource(s|_templates))$/.test(name) ? "housekeeping" : "other" };
};

const NOT_RUN = /^(Tool \S+ not found|Validation failed for tool "|Tool call "\S+" was not executed)/;
const NOT_READ = /^(E[A-Z]+: |Offset \d+ is beyond end of file)/;
const BAD_EXIT = /(^|\n)Command (exited with code \d+|timed out after .*|aborted|terminated without an exit code)$/;

/** OpenAI's formats mark no failure, so pi's own words must tell. */
export const parseOutcome: WireTraits["parseOutcome"] = ({ output, isError }, { kind }) => {
  const hasFailed =
    (kind === "shell" && BAD_EXIT.test(output)) ||
    (kind === "read" && NOT_READ.test(output)) ||
    (kind === "edit" && !output.startsWith("Successfully "));
  return isError || hasFailed || NOT_RUN.test(output) ? "failed" : "ok";
};

export const dialect: Dialect = {
  wire: "openai-chat",
  basePath: "/v1",
  load: ({ file }) => ({ name: "read", input: { path: file } }),
  read: (path) => ({ name: "read", input: { path } }),
  write: (path, content) => ({ name: "write", input: { path, content } }),
  shell: (command) => ({ name: "bash", input: { command } }),
  mcp: (server, tool, input) => ({ name: formatMcpName(server, tool), input }),
};
