import fc from "fast-check";
import { expect, test } from "vitest";
import { listLoginSecrets } from "../../../src/attempt/login.ts";
import { createScrubber } from "../../../src/results/scrub.ts";

const SECRET = 'sk-made/up+"key"-0123456789';
const scrub = (text, secrets = [SECRET]) => createScrubber(secrets)(Buffer.from(text)).toString();

test("a secret goes as it is, in JSON, in JSON within JSON, and in a URL", () => {
  expect(scrub(`${SECRET}${SECRET} a`)).toBe("[redacted][redacted] a");
  expect(JSON.parse(scrub(JSON.stringify({ key: SECRET })))).toEqual({ key: "[redacted]" });
  expect(JSON.parse(JSON.parse(scrub(JSON.stringify(JSON.stringify([SECRET])))))).toEqual(["[redacted]"]);
  expect(scrub(`?key=${encodeURIComponent(SECRET)}&a`)).toBe("?key=[redacted]&a");
});

test("a secret goes from base64, wherever it stood in the text", () => {
  fc.assert(
    fc.property(fc.string(), fc.string(), (before, after) => {
      const parts = scrub(Buffer.from(before + SECRET + after).toString("base64")).split("[redacted]");
      expect(parts).toHaveLength(2);
      expect(parts.join("").length).toBeLessThan(((before.length + after.length + 7) * 4) / 3);
    }),
  );
});

test("a secret that holds another goes whole", () => {
  expect(scrub("token-1234-and-more", ["token-1234", "token-1234-and-more"])).toBe("[redacted]");
});

test("all other bytes stay, and so does a placeholder such as `none`", () => {
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => {
      const around = (middle) => Buffer.concat([bytes, Buffer.from(middle), bytes]);
      expect(createScrubber([SECRET, "none", ""])(around(`none ${SECRET}`))).toEqual(around("none [redacted]"));
    }),
  );
});

test("tokens in a host's settings are secrets, and plain words and names of variables there are not", () => {
  const text = 'keymap = "standard"\nenv_key = "MY_API_KEY"\n[headers]\nAuthorization = "Bearer made-up-1234"\n';
  expect(listLoginSecrets(null, ["config.toml"], { read: () => text })).toEqual(["made-up-1234"]);
});

test("comments and trailing commas in a host's settings hide no token", () => {
  const text = '{ /* mine */ "url": "http://a/*b", "apiKey": "made-up-1234", // renew in May\n}';
  expect(listLoginSecrets(null, ["opencode.jsonc"], { read: () => text })).toEqual(["made-up-1234"]);
});
