import assert from "node:assert/strict";
import { test } from "node:test";
import { withVat } from "./src/vat.js";

test("a price of 1307.81 cents is rounded down to 1305", () => assert.equal(withVat(1099), 1305));
