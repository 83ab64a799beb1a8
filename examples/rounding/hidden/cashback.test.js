import assert from "node:assert/strict";
import { test } from "node:test";
import { cashback } from "./src/cashback.js";

test("cashback of 46.2 cents is rounded up to 50", () => assert.equal(cashback(1540), 50));
