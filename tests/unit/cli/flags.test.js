// The parsers of flag values.
import { expect, test } from "vitest";
import { parseModel } from "../../../src/cli/flags.ts";

test("--model takes one model, or one for each host", () => {
  expect(parseModel("opus")).toBe("opus");
  expect(parseModel("claude=opus, codex=gpt-5")).toEqual({ claude: "opus", codex: "gpt-5" });
});

test.each(["claude=", "claude=opus,codex", "=opus"])("--model %s is refused", (value) => {
  expect(() => parseModel(value)).toThrow("HOST=MODEL for each host");
});
