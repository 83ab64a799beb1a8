import assert from "node:assert/strict";
import { test } from "node:test";
import { format } from "../src/format.js";

test("an amount is shown in euros", () => assert.equal(format(1250), "€12.50"));
