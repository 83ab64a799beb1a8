// The gateway's rules as pure functions. Nothing here opens a connection.
import fc from "fast-check";
import { expect, test } from "vitest";
import { Access, isPrivateAddress } from "../../../src/gateway/access.ts";
import { findAccountApi } from "../../../src/gateway/account-apis.ts";
import { formatEntry, matchesEntry, parseAuthority, parseEntry, splitAddress } from "../../../src/gateway/entries.ts";
import { Keys } from "../../../src/gateway/keys.ts";
import { findProxy } from "../../../src/gateway/user-proxy.ts";

const words = (text) => text.trim().split(/\s+/);

test.each([
  ["example.org", "EXAMPLE.org.:443", true],
  ["example.org", "example.org:80", true],
  ["example.org", "example.org:22", false],
  ["example.org", "a.example.org:443", false],
  ["example.org:22", "example.org:443", false],
  ["*.example.org", "a.b.example.org:443", true],
  ["*.example.org", "example.org:443", false],
  ["*.example.org", "badexample.org:443", false],
  ["bücher.example", "xn--bcher-kva.example:443", true],
  ["localhost:5432", "[::1]:5432", true],
  ["[::1]:5432", "2130706433:5432", true],
  ["localhost:5432", "127.0.0.2:5432", false],
  ["10.0.0.1", "[::ffff:10.0.0.1]:80", true],
  ["10.0.0.1", "012.0.1:80", true],
  ["2001:DB8:0::1", "[2001:db8::1]:443", true],
])("the entry %s and the target %s match: %s", (entry, text, matches) => {
  const target = parseAuthority(text);
  expect(matchesEntry(parseEntry(entry), target)).toBe(matches);
  expect(matchesEntry(parseEntry(formatEntry(target)), target)).toBe(true);
});

test("anything but a name, a wildcard or an address is no entry", () => {
  const bad = words(`* *. a.*.org *a.org *.10.0.0.1 https://a.org a.org/path me@a.org a.org:0 a.org:65536 a.org: :80
    a..org . 10.0.0.0/8 1.2.3.4.5 256.0.0.1 [a.org] [::1 fe80::1%eth0 a%2eorg a.org?x`);
  expect([...bad, "", " a.org", "a.org\n", "a".repeat(64)].filter((text) => parseEntry(text) !== null)).toEqual([]);
});

test("private addresses are told from public ones", () => {
  const inner = words(`0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.168.0.1 224.0.0.1 :: ::1 fd00::1
    fe80::1 fe80::1%eth0 ::ffff:10.0.0.1 ::ffff:203.0.113.1 64:ff9b::a00:1 2002:a00:1::`);
  const outer = words("203.0.113.1 172.32.0.1 100.128.0.1 2001:db8::1 64:ff9b::cb00:7101");
  expect([...inner, ...outer].filter(isPrivateAddress)).toEqual(inner);
});

test("a listed name is reached at its public addresses, or else only at the private ones that are listed", () => {
  const access = new Access({ models: [], allow: ["*.example.org", "10.0.0.5"], trusted: [] });
  const filter = access.admit({ host: "a.example.org", port: 443 });
  expect(filter(["203.0.113.1", "2001:db8::1"])).toEqual(["203.0.113.1", "2001:db8::1"]);
  expect(filter(["fd00::5", "10.0.0.5"])).toEqual(["10.0.0.5"]);
  expect(() => filter(["203.0.113.1", "10.0.0.6"])).toThrow("resolves to the private address 10.0.0.6");
});

test("account-level APIs are known however their paths are spelled, and what hosts need is not among them", () => {
  const refused =
    words(`/v1/messages/batches /v1/batches/x/cancel /v1/files?a=/messages /v1/uploads /v1/fine_tuning/jobs
    /v1/organizations/api_keys /v1/organization/projects /api/v1/keys /key/generate /auth/teams/1/api-keys
    /v1beta/models/m:batchGenerateContent /v1beta/tunedModels /v1beta/cachedContents /openai/fine-tunes //V1//Files/
    /v1/%66iles /v1%252Fbatches /v1/messages/../files /v1/files;/messages /v1/files%3F/messages /v1/files#/messages`);
  const passed = words(`/v1/messages?beta=true /v1/messages/count_tokens /v1/responses/compact /v1/models /v1/api-key
    /api/v1/key /key/info /openai/deployments/batch/chat/completions /admin/v1/messages /v1/models?after=files
    /v1beta/models/m:streamGenerateContent?alt=sse /v1beta/models/m:batchEmbedContents /api/claude_code/settings
    /openai/deployments/gpt-admin /model/us.a.b-v1%3A0/invoke-with-response-stream`);
  expect([...refused, ...passed].filter((path) => findAccountApi(path) !== null)).toEqual(refused);
});

test.each([
  ["https://a.example.org", "", true],
  ["http://a.example.org", "", false],
  ["https://localhost", "", false],
  ["https://127.0.0.9", "", false],
  ["https://a.example.org", "*", false],
  ["https://a.example.org", "other.org, example.org", false],
  ["https://a.example.org", ".EXAMPLE.org", false],
  ["https://a.example.org", "*.example.org:443", false],
  ["https://a.example.org", "example.org:8443,ample.org,10.0.0.0/8,10.0.0.0/99", true],
  ["https://10.1.2.3", "10.0.0.0/8", false],
  ["https://[fd00::1]", "fd00::/8", false],
])("with HTTPS_PROXY, %s under NO_PROXY=%s is proxied: %s", (address, NO_PROXY, isProxied) => {
  const proxy = findProxy({ https_proxy: "", HTTPS_PROXY: "proxy.test:3128", NO_PROXY }, splitAddress(address).origin);
  expect(proxy?.origin).toEqual(isProxied ? { host: "proxy.test", port: 3128, isSecure: false } : undefined);
});

test("keys are hidden in the same way wherever a stream is cut", async () => {
  const keys = new Keys([
    { dummy: "<1>", key: "abababab" },
    { dummy: "<2>", key: "ababababcc" },
    { dummy: "<3>", key: "ccababcc" },
  ]);
  const piece = fc.array(fc.constantFrom("a", "b", "ab", "abab", "cc", "\n")).map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(fc.array(piece), async (pieces) => {
      let passed = "";
      for await (const chunk of keys.hideInStream(pieces.map((one) => Buffer.from(one)))) passed += chunk;
      expect(passed).toBe(pieces.join("").replace(/ababababcc|abababab|ccababcc/g, (key) => keys.hide(key)));
      expect(passed).not.toMatch(/abababab|ccababcc/);
    }),
    { numRuns: 2000 },
  );
});

test("a placeholder for a key is put in, but is not taken out of what a model says", () => {
  const keys = new Keys([{ dummy: "dummy", key: "ollama" }]);
  expect([keys.swapHeader("Bearer dummy"), keys.hide("Run ollama.")]).toEqual(["Bearer ollama", "Run ollama."]);
  const word = new Keys([{ dummy: "dummy", key: "anything" }]);
  expect([200, 401].map((status) => word.pickToHide(status).hide("Say anything."))).toEqual([
    "Say anything.",
    "Say dummy.",
  ]);
});
