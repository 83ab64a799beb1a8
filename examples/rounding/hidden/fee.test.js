import assert from "node:assert/strict";
import { test } from "node:test";
import { cardFee } from "./src/fee.js";

test("a fee of 99.2 cents is rounded down to 95", () => assert.equal(cardFee(4960), 95));
