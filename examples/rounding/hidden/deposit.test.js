import assert from "node:assert/strict";
import { test } from "node:test";
import { deposit } from "./src/deposit.js";

test("a deposit of 333.33 cents is rounded down to 330", () => assert.equal(deposit(1000), 330));
