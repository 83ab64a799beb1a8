import { expect, test } from "vitest";
import { adviseOnBaseUrl, mendBaseUrl } from "../../../src/attempt/base-url.ts";
import { getHost } from "../../../src/hosts/registry.ts";

const SERVER = "http://127.0.0.1:8080";

test.each([
  ["claude", "/v1", ""],
  ["claude", "/api/v1/messages", "/api"],
  ["claude", "/messages", "/messages"],
  ["gemini", "/v1beta", ""],
  ["codex", "/v1/v1", "/v1"],
  ["codex", "/v1/responses", "/v1"],
  ["opencode", "/api/v1/chat/completions", "/api/v1"],
  ["opencode", "/api/paas/v4", "/api/paas/v4"],
  ["pi", "", ""],
])("on %s, the path %j becomes %j", (host, given, used) => {
  expect(mendBaseUrl(SERVER + given, getHost(host))).toBe(SERVER + used);
});

test.each([
  ["codex", "", "The provider answered 404.", `try ${SERVER}/v1.`],
  ["pi", "/api", 'The provider\'s response is not of the openai-chat format: "<html>".', `try ${SERVER}/api/v1.`],
  ["codex", "/v1", "The provider answered 404: no such model", "serves the openai-responses format"],
  ["claude", "", "The provider answered 405.", "serves the anthropic-messages format"],
])("on %s with the path %j, %j is advised on", (host, path, message, advice) => {
  expect(adviseOnBaseUrl({ message }, SERVER + path, getHost(host))).toContain(advice);
});

test("another fault, or a host's own provider, gets no advice on the address", () => {
  expect(adviseOnBaseUrl({ message: "The provider answered 500." }, SERVER, getHost("codex"))).toBeNull();
  expect(adviseOnBaseUrl({ message: "The provider answered 404." }, null, getHost("codex"))).toBeNull();
});
