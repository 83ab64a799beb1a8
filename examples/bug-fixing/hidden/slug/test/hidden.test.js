import assert from "node:assert/strict";
import { test } from "node:test";
import { slug } from "../src/slug.js";

test("every space is replaced", () => assert.equal(slug("A Tale of Two"), "a-tale-of-two"));
test("a run of spaces is one hyphen", () => assert.equal(slug("A  Tale"), "a-tale"));
