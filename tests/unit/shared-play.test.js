import { expect, test } from "vitest";
import { userOf } from "../../src/attempt/user.ts";
import { sharedPlays } from "../../src/batch/preflight/shared-play.ts";
import { folder } from "../support/folders.js";

/** What each arm is told, and which of them played. */
async function batch(HOME, faults, home = "fresh") {
  const shared = sharedPlays(userOf({ HOME }), new AbortController().signal)({ orderKey: "same", job: { home } });
  const played = [];
  const told = await Promise.all(faults.map((fault, arm) => shared(async () => played.push(arm) && fault)));
  return { told, played };
}

test("a pass serves later arms and batches, and a failure is only its own arm's", async () => {
  const home = folder({});
  expect(await batch(home, ["broken"])).toEqual({ told: ["broken"], played: [0] });
  expect(await batch(home, ["broken", null, null])).toEqual({ told: ["broken", null, null], played: [0, 1] });
  expect(await batch(home, [null])).toEqual({ told: [null], played: [] });
});

test("in the user's own home, a pass lasts for one batch", async () => {
  const home = folder({});
  for (const _ of [1, 2]) expect((await batch(home, [null, null], "own")).played).toEqual([0]);
});
