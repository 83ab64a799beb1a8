// Runs the commands of docs/reference/providers-and-proxies.md as they are written, with a mock in the place of each service.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { corporateProxy } from "../support/corporate-proxy.js";
import { listen } from "../support/gateway.js";
import { ROOT } from "../support/project.js";
import { KEY, LOAD, provider } from "../support/provider.js";
import { positive, trial } from "../support/trial.js";

const PAGE = readFileSync(join(ROOT, "docs/reference/providers-and-proxies.md"), "utf8");
const BLOCKS = [...PAGE.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block);

/** By a word that only its block has: where the request must arrive, and whether it has the key. */
const SERVICES = {
  openrouter: [/^openrouter\.ai\/api\/v1\/messages$/, true],
  ollama: [/^127\.0\.0\.1:\d+\/v1\/messages$/, false],
  "llama-server": [/^127\.0\.0\.1:\d+\/v1\/responses$/, false],
  LITELLM: [/^127\.0\.0\.1:\d+\/v1\/responses$/, true],
  BEDROCK: [/^bedrock-runtime\.eu-west-1\.amazonaws\.com\/model\/eu\.anthropic\./, true],
  HTTPS_PROXY: [/^api\.anthropic\.com\/v1\/messages$/, true],
};

test("every recipe is tried", () => {
  expect(BLOCKS.flatMap((block) => Object.keys(SERVICES).filter((word) => block.includes(word)))).toEqual(
    Object.keys(SERVICES),
  );
  expect(BLOCKS).toHaveLength(Object.keys(SERVICES).length);
});

test.each(Object.entries(SERVICES))("the recipe with %s makes a run", async (word, [place, hasKey]) => {
  const model = await provider(() => LOAD);
  const { env } = await corporateProxy(model.origin);
  const block = BLOCKS.find((one) => one.includes(word))
    .replace("http://127.0.0.1:3128", env.HTTPS_PROXY)
    .replace(/(?<=--base-url )http:\/\/127\.0\.0\.1:\d+/, model.origin)
    .replace("company-ca.pem", env.NODE_EXTRA_CA_CERTS)
    .replace("YOUR_KEY", KEY);
  const exported = [...block.matchAll(/^export (.*)/gm)].flatMap(([, pairs]) =>
    pairs.split(" ").map((pair) => pair.split("=")),
  );
  const flags = /^skilltrial run (.*)/m.exec(block)[1].split(" ");
  const p = trial({ cases: [positive("only")] });
  // A flag needs no consent, so a cap is all that a script must add.
  const variables = { ...(word !== "HTTPS_PROXY" && env), ...Object.fromEntries(exported) };
  await p.run(0, [...flags, "--max-tokens", "1000000"], { asks: true, env: variables });
  expect(p.records()).toMatchObject([{ trigger: "fired", evidence: word === "BEDROCK" ? "transcript" : "wire" }]);
  const [{ host, path, headers }] = model.requests;
  expect(host + path).toMatch(place);
  expect(JSON.stringify(headers).includes(KEY)).toBe(hasKey);
});

test("--base-url chooses one host, and is not sent the key that the file names for another address", async () => {
  const [theirs, ours] = [await provider(), await provider()];
  const p = trial({ hosts: [theirs.entry("codex")] });
  await p.run(0, ["--base-url", `${ours.origin}/v1/v1/`]);
  expect([theirs.requests, ours.requests]).toMatchObject([[], [{ path: "/v1/responses" }]]);
  expect(JSON.stringify(ours.requests[0].headers)).not.toContain(KEY);

  p.change({ hosts: undefined });
  const keys = { ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY };
  const { stdout } = await p.cli(["plan", "--json", "--base-url", ours.origin], keys);
  expect(JSON.parse(stdout)).toMatchObject({ runs: 1, grants: [] });
});

test("a base URL that lacks /v1 is named, with the address to try", async () => {
  const { port } = await listen(createServer((_, response) => response.writeHead(404).end("404 page not found")));
  const { stderr } = await trial({}).run(3, ["--host", "codex", "--base-url", `http://127.0.0.1:${port}`]);
  expect(stderr).toContain(`The base_url may lack /v1: try http://127.0.0.1:${port}/v1.`);
});

test("in a devcontainer that refuses namespaces, the advice is the recipe's, and its other way makes a run", async () => {
  const p = trial({ hosts: ["claude"] });
  p.program("bwrap", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1");
  const options = { env: { REMOTE_CONTAINERS: "true" } };
  const [runArgs] = /"runArgs": \[.*\]/.exec(PAGE);
  expect((await p.run(3, ["--rehearse"], options)).stderr).toContain(runArgs);
  await p.run(0, ["--rehearse", "--no-sandbox"], options);
});
