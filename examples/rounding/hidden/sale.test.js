import assert from "node:assert/strict";
import { test } from "node:test";
import { salePrice } from "./src/sale.js";

test("a price of 1399.3 cents is rounded down to 1395", () => assert.equal(salePrice(1999), 1395));
