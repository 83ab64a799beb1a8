import assert from "node:assert/strict";
import { test } from "node:test";
import { duration } from "../src/duration.js";

test("seconds have two digits", () => assert.equal(duration(65), "1:05"));
test("a whole minute has two zeros", () => assert.equal(duration(120), "2:00"));
