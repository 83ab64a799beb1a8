import { expect, test } from "vitest";
import { formatEvents, parseResponse } from "../../support/wire-formats.js";

const parse = (status, body, headers) => parseResponse("chat", body, { status, headers });
const error = (fields) => ({ error: fields });
const google = (...details) => error({ message: "You exceeded your current quota.", details });
const REJECTED = { "anthropic-ratelimit-unified-status": "rejected" };

test.each(
  [
    ["auth", 401, ""],
    ["auth", 403, "<html>Forbidden</html>"],
    ["auth", 400, [error({ status: "INVALID_ARGUMENT", details: [{ reason: "API_KEY_INVALID" }] })]],
    ["auth", 400, { code: "Client specified an invalid argument", error: "Incorrect API key provided: xa***yz." }],
    ["quota", 402, "Pay first."],
    ["quota", 429, error({ code: "insufficient_quota" })],
    ["quota", 429, error({ type: "usage_limit_reached" })],
    ["quota", 429, error({ code: "project_spend_limit_exceeded" })],
    ["quota", 429, error({ code: "quota_exceeded" })],
    ["quota", 429, "", { "x-codex-rate-limit-reached-type": "workspace_member_credits_depleted" }],
    ["quota", 429, "", { "x-codex-rate-limit-reached-type": "workspace_owner_usage_limit_reached" }],
    [
      "quota",
      400,
      error({ type: "invalid_request_error", message: "Your credit balance is too low to access the API." }),
    ],
    ["quota", 400, error({ message: "You have reached your specified API usage limits." })],
    ["quota", 429, error({ type: "rate_limit_error" }), REJECTED],
    ["quota", 429, google({ violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }] })],
    ["quota", 429, google({ reason: "QUOTA_EXHAUSTED" })],
    ["quota", 429, { error: "Your team has either used all available credits or reached its monthly spending limit." }],
    ["quota", 403, { code: "personal-team-blocked:spending-limit", error: "Blocked." }],
    ["rate-limit", 429, google({ violations: [{ quotaId: "GenerateRequestsPerMinutePerProjectPerModel" }] })],
    ["rate-limit", 429, error({ type: "rate_limit_error" }), { "anthropic-ratelimit-unified-status": "allowed" }],
    ["provider", 529, error({ type: "overloaded_error" }), REJECTED],
    ["provider", 502, "<html>Bad gateway</html>"],
    ["request", 404, error({ code: "model_not_found" })],
    ["request", 400, error({ code: "invalid_prompt", message: "The input is not valid." })],
    ["request", 400, error({ code: "context_length_exceeded" })],
    ["refusal", 400, error({ code: "content_filter", innererror: { code: "ResponsibleAIPolicyViolation" } })],
    ["refusal", 400, error({ code: "cyber_policy" })],
    ["refusal", 400, error({ code: "invalid_prompt", message: "It was flagged as violating our usage policy." })],
    ["refusal", 403, { error: "Content violates usage guidelines." }],
  ].map(([kind, status, body, headers = {}]) => [kind, status, body, headers]),
)("%s: %i %j %j", (kind, status, body, headers) => {
  expect(parse(status, body, headers)).toMatchObject({
    ending: kind === "refusal" ? "refused" : "failed",
    fault: { kind },
  });
});

const failed = (code) => formatEvents({ type: "response.failed", response: { error: { code } } });
test.each([
  ["provider", "messages", formatEvents({ type: "error", error: { type: "overloaded_error" } })],
  ["provider", "messages", "event: error\ndata: Something broke.\n\n"],
  ["provider", "responses", failed("server_is_overloaded")],
  ["rate-limit", "responses", failed("rate_limit_exceeded")],
  ["quota", "responses", failed("insufficient_quota")],
  ["request", "responses", failed("context_length_exceeded")],
  ["refusal", "responses", formatEvents({ type: "error", code: "cyber_policy" })],
  ["quota", "chat", formatEvents({ error: { code: 402 }, choices: [{ delta: {}, finish_reason: "error" }] })],
  ["rate-limit", "gemini", `${formatEvents({ candidates: [] })}${JSON.stringify(error({ code: 429 }), null, 2)}\n`],
])("%s in mid-stream: %s %j", (kind, format, body) => {
  expect(parseResponse(format, body)).toMatchObject({ isOver: true, fault: { kind } });
});

test("a failed response keeps its usage", () => {
  const response = { error: { code: "server_error" }, usage: { input_tokens: 9, output_tokens: 1 } };
  const { tokens } = parseResponse("responses", formatEvents({ type: "response.failed", response }));
  expect(tokens).toMatchObject({ input: 9, output: 1 });
});

test("a message gives the status and the provider's words, on one short line", () => {
  expect(parse(404, { detail: "No such\nmodel." }).fault.message).toBe("The provider answered 404: No such model.");
  expect(parse(500, "").fault.message).toBe("The provider answered 500.");
  expect(parse(400, error({ message: "x".repeat(1e5) })).fault.message.length).toBeLessThan(600);
});

const RESET = Date.UTC(2031, 0, 2, 3, 4) / 1000;
test.each([
  [error({ type: "usage_limit_reached", resets_at: RESET }), {}],
  [error({ message: "Limited." }), { ...REJECTED, "anthropic-ratelimit-unified-reset": String(RESET) }],
  [google({ reason: "QUOTA_EXHAUSTED", metadata: { quotaResetTimeStamp: "2031-01-02T03:04:00Z" } }), {}],
])("a spent quota says when it resets: %j", (body, headers) => {
  expect(parse(429, body, headers).fault.message).toMatch(/[^.]\. The quota resets at 2031-01-02 03:04 UTC\.$/);
});

test.each([
  [7, "", { "retry-after": "7" }],
  [0.25, "", { "retry-after": "1", "retry-after-ms": "250" }],
  [90, "", { "retry-after": "Thu, 02 Jan 2031 03:05:30 GMT", date: "Thu, 02 Jan 2031 03:04:00 GMT" }],
  [0, "", { "retry-after": "Thu, 01 Jan 2015 00:00:00 GMT" }],
  [34.5, google({ retryDelay: "34.5s" }), {}],
  [61.5, error({ message: "Please try again in 1m1.5s." }), {}],
  [null, "", { "retry-after": "-1" }],
  [null, "", { "retry-after": "soon" }],
])("the wait is %s for %j %j", (seconds, body, headers) => {
  expect(parse(429, body, headers).retryAfter).toBe(seconds);
});
