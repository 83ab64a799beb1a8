import assert from "node:assert/strict";
import { test } from "node:test";
import { refund } from "./src/refund.js";

test("a refund of 433.33 cents is rounded up to 435", () => assert.equal(refund(1300, 10), 435));
