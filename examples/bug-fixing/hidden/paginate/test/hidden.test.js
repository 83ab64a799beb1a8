import assert from "node:assert/strict";
import { test } from "node:test";
import { pageCount } from "../src/paginate.js";

test("a last, short page is counted", () => assert.equal(pageCount(21, 10), 3));
test("no items make no page", () => assert.equal(pageCount(0, 10), 0));
