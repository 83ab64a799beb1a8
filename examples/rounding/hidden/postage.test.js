import assert from "node:assert/strict";
import { test } from "node:test";
import { postage } from "./src/postage.js";

test("postage of 436.25 cents is rounded down to 435", () => assert.equal(postage(1250), 435));
