import { expect, test } from "vitest";
import { COMBINATORS, OPTIONS } from "../../../src/checks/schema.ts";
import { KINDS } from "../../../src/checks/table.ts";

// All kinds share one object schema, in which a later key would silently replace an earlier one.
test("a key of a check has one meaning", () => {
  const keys = [
    "name",
    "dimension",
    "threshold",
    "weight",
    ...COMBINATORS,
    ...Object.keys(KINDS),
    ...Object.keys(OPTIONS),
  ];
  expect(keys).toEqual([...new Set(keys)]);
  for (const [kind, { options = {} }] of Object.entries(KINDS))
    for (const [key, schema] of Object.entries(options)) expect(schema, `${key} of ${kind}`).toBe(OPTIONS[key]);
});
