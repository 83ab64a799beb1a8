import { expect, test } from "vitest";
import { provider, refuse } from "../support/provider.js";
import { negative, trial } from "../support/trial.js";

const limited = (seconds) => refuse(429, { headers: { "retry-after": String(seconds) } });

test("a rate limit pauses its own host for retry-after, and holds no other host up", async () => {
  const free = await provider();
  const busy = await provider((_, n) => (n === 1 ? limited(6) : []));
  const hosts = [busy.entry("codex", { name: "busy" }), free.entry("codex", { name: "free" })];
  const p = trial({ hosts, repeats: 3 });
  const { stderr } = await p.run(0, ["--jobs", "1"]);
  const [refused, next] = busy.openings();
  expect(next.at - refused.at).toBeGreaterThan(6000);
  expect(free.openings().filter(({ at }) => at > refused.at && at < next.at)).not.toEqual([]);
  expect(stderr).toContain("Trying again in 6 s");
  expect(p.records().map(({ trigger }) => trigger)).toEqual(Array(6).fill("clean"));
  expect(p.records().map(({ attempts }) => attempts)).toEqual([2, 1, 1, 1, 1, 1]);
});

test("a run is tried again five times, ever more slowly, and is then an error with no verdict", async () => {
  const model = await provider(() => refuse(503, { error: { code: "server_is_overloaded", message: "Overloaded." } }));
  const p = trial({ hosts: [model.entry("codex")] });
  const { stderr } = await p.run(3);
  expect(p.records()).toMatchObject([{ status: "error", error: { kind: "provider" }, trigger: null, attempts: 6 }]);
  const times = model.openings().map(({ at }) => at);
  expect(times).toHaveLength(6);
  for (let n = 1; n < 6; n++) expect(times[n] - times[n - 1]).toBeGreaterThan(250 * 2 ** n);
  expect(stderr).toContain("skilltrial run --out out");
});

test.each([
  ["codex", refuse(429, { error: { type: "insufficient_quota", code: "insufficient_quota", message: "Spent." } })],
  ["claude", refuse(400, { error: { type: "invalid_request_error", message: "Your credit balance is too low." } })],
])("a spent quota on %s stops with the arms balanced, and the printed command resumes", async (host, spent) => {
  let left = 3;
  const model = await provider(() => (left-- > 0 ? [] : spent));
  const arms = { none: {}, skill: { skills: ["./greet"] } };
  const p = trial({ hosts: [model.entry(host)], arms, repeats: 3, cases: [negative("a")] });
  const { stderr } = await p.run(3, ["--jobs", "1"]);
  expect(stderr).toContain("quota is spent");
  const made = (arm) => p.records().filter((record) => record.arm === arm && record.status === "ok").length;
  expect([made("none"), made("skill")].sort()).toEqual([1, 2]);
  expect(p.records().filter(({ status }) => status === "error")).toMatchObject([{ trigger: null, attempts: 1 }]);

  left = 3;
  const resumed = await p.cli(/To run what is left: skilltrial (.*)/.exec(stderr)[1].split(" "));
  expect([resumed.code, made("none"), made("skill")]).toEqual([0, 3, 3]);
});

test("a refused login ends the whole batch, and names the host and the key", async () => {
  const model = await provider(() => refuse(401));
  const p = trial({ hosts: [model.entry("claude")], repeats: 30 });
  const { stderr } = await p.run(3, ["--jobs", "2"]);
  // The host alone would try ten times a run.
  expect(model.requests.length).toBeLessThanOrEqual(8);
  expect(stderr).toMatch(/Claude Code's login.*Check the key in TRIAL_KEY/s);
  expect(p.stored().length).toBeLessThanOrEqual(2);
  for (const record of p.records()) expect(record).toMatchObject({ error: { kind: "auth" }, trigger: null });
});
