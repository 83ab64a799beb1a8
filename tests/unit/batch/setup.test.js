// How the output of a failed set-up or MCP server is quoted.
import { expect, test } from "vitest";
import { quoteLastLines } from "../../../src/batch/setup.ts";

test("the last lines are quoted without colours, blank lines or the logins in URLs", () => {
  const output = "first\n\x1b[31msecond\x1b[0m\r\n\ncannot reach https://me:secret@example.com/mcp\n";
  expect(quoteLastLines(output, 2)).toEqual(["  second", "  cannot reach https://example.com/mcp"]);
});
