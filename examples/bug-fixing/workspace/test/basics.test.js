import assert from "node:assert/strict";
import { test } from "node:test";
import { duration } from "../src/duration.js";
import { pageCount } from "../src/paginate.js";
import { slug } from "../src/slug.js";

test("two words make a slug", () => assert.equal(slug("Hello World"), "hello-world"));
test("full pages are counted", () => assert.equal(pageCount(20, 10), 2));
test("minutes and seconds are shown", () => assert.equal(duration(75), "1:15"));
