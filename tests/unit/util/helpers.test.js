import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseSettings } from "../../../src/hosts/user.ts";
import { hashJson } from "../../../src/util/json.ts";
import { cachedFor, inParallel, keepLastBy } from "../../../src/util/lists.ts";

test("a host's settings may have a byte order mark, comments and trailing commas", () => {
  const source = '\ufeff{ // Mine.\n "url": "http://a/*b*/", /* Two. */ "list": [1, 2,], }';
  expect(parseSettings("settings.json", source)).toStrictEqual({ url: "http://a/*b*/", list: [1, 2] });
});

test("every key of a host's settings is listed, whatever its name", () => {
  expect(Object.keys(parseSettings("settings.json", '{ "__proto__": { "a": 1 } }'))).toEqual(["__proto__"]);
});

test.each(["", '{ "a": 1', '{ "a": 1 "b": 2 }', "{} {}"])("the settings %j are not valid", (source) => {
  expect(parseSettings("settings.json", source)).toBeUndefined();
});

test("after a failure no more work starts, and the work under way ends before the error is thrown", async () => {
  const ended = [];
  const work = async (item) => {
    await setImmediate();
    if (item === 1) throw new Error("The first failed.");
    await setImmediate();
    ended.push(item);
  };
  await expect(inParallel([1, 2, 3, 4], 2, work)).rejects.toThrow("The first failed.");
  expect(ended).toEqual([2]);
});

test("a hash is of the JSON with sorted keys and no nulls, which stored ids depend on", () => {
  const plainly = (_, item) =>
    item?.constructor === Object
      ? Object.fromEntries(
          Object.entries(item)
            .filter(([, field]) => field !== null && field !== undefined)
            .sort(([a], [b]) => (a < b ? -1 : 1)),
        )
      : item;
  const holds = (value) =>
    hashJson(value) === createHash("sha256").update(JSON.stringify(value, plainly)).digest("hex").slice(0, 16);
  const parsed = fc.json().map((text) => JSON.parse(text));
  const odd = [JSON.parse('{"b":1,"10":2,"9":null,"2":[null],"__proto__":{"z":1,"a":2}}'), [undefined, new Date(0)]];
  fc.assert(fc.property(parsed, holds), { seed: 1, numRuns: 200, examples: odd.map((value) => [value]) });
});

test("keepLastBy keeps the last item of each key, at the place of the first", () => {
  expect(keepLastBy(["a1", "b1", "a2"], ([letter]) => letter)).toEqual(["a2", "b1"]);
});

test("cachedFor makes a value once for each object, even a null", () => {
  const cache = new WeakMap();
  const key = {};
  expect(cachedFor(cache, key, () => null)).toBeNull();
  expect(cachedFor(cache, key, () => "again")).toBeNull();
  expect(cachedFor(cache, {}, () => "other")).toBe("other");
});
