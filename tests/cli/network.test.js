import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { planTrial } from "../../src/index.ts";
import { PATH, project, skillFile } from "../support/project.js";

/** A server on loopback that answers with `pages`, which maps paths to a content type and a body. */
async function serve(pages = {}) {
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    const [type, body] = pages[url] ?? ["text/plain", "Not here."];
    response.writeHead(pages[url] ? 200 : 404, { "content-type": type }).end(body);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const { port } = server.address();
  return { pages, requests, entry: `localhost:${port}`, origin: `http://127.0.0.1:${port}` };
}

/** A project with one task, whose check runs `command` and whose solution adds the file `done`. */
function withTask(files = {}) {
  const made = project({ "greet/SKILL.md": skillFile(), "app/a.txt": "a\n", "solution/done": "", ...files });
  const trial = ({ network, setup, command = "true", ...more }) => {
    const checks = [{ command: `test -e done && (${command})` }];
    const cases = [{ id: "fix", prompt: "Fix it.", checks, solution: "./solution" }];
    const parts = { skill: "./greet", hosts: ["claude"], workspace: { path: "./app", setup }, sandbox: { network } };
    made.write({ "trial.yaml": JSON.stringify({ ...parts, cases, ...more }) });
  };
  const plan = () => planTrial(join(made.dir, "trial.yaml"), { env: { PATH, HOME: made.home } });
  const validate = async (env) => {
    const { code, stdout, stderr } = await made.run(["plan", "--validate", "--yes"], env);
    return { code, output: stdout + stderr };
  };
  return { ...made, trial, plan, validate };
}

test.each([
  ["https://api.example.com/v1", 'takes a host, not a URL. Write "api.example.com".'],
  ["postgres://a:sesame@db.example.com:5432/app", 'Write "db.example.com:5432".'],
  ["https://*.example.com", 'Write "*.example.com".'],
  ["localhost:99999", '"99999" is not a port'],
  ["localhost:*", '"*" is not a port'],
  ["5432", 'write "localhost:5432"'],
  [5432, 'write "localhost:5432"'],
  [true, 'write "open"'],
  ["pakages", 'Did you mean "packages"?'],
  ["npm", 'The presets are "packages"'],
  ["*", 'write "open"'],
  ["none", "closed by default"],
  ["10.0.0.0/8", "a path or a range"],
  ["api.*.com", "only at the start"],
  ["a.com, b.com", "an entry of its own"],
])("the entry %j is refused with its place and what to write", (entry, advice) => {
  const { trial, plan } = withTask();
  trial({ network: ["packages", entry] });
  expect(plan).toThrow(advice);
  expect(plan).toThrow(/trial\.yaml:1: /);
  expect(plan).not.toThrow("sesame");
});

test("the list changes no run id, so that a trial which gains one keeps the runs of an earlier release", () => {
  const { trial, plan } = withTask();
  const cells = [undefined, [], ["packages", "[::1]:8080"], "open"].map((network) => {
    trial({ network });
    return plan().cells[0];
  });
  expect(new Set(cells.map(({ key }) => key)).size).toBe(1);
  expect(cells.map(({ job }) => job.sandbox.network)).toEqual([
    undefined,
    undefined,
    ["packages", "[::1]:8080"],
    ["open"],
  ]);
});

test("each entry and each MCP url is a grant, and nothing runs before the user agrees", async () => {
  const { entry, origin, requests } = await serve();
  const { trial, run } = withTask();
  const mcp = { docs: { url: "https://a:sesame@mcp.example.com/v1?key=sesame" } };
  trial({ network: ["packages", entry], setup: `curl -s ${origin}`, every_arm: { mcp } });
  const { grants } = JSON.parse((await run(["plan", "--json"])).stdout);
  const expected = ["network packages", `network ${entry}`, "mcp https://mcp.example.com"];
  expect(grants.map(({ kind, name }) => `${kind} ${name}`)).toEqual(expected);
  const { code, stderr } = await run(["plan", "--validate"]);
  expect([code === 0, requests]).toEqual([false, []]);
  expect(stderr).toContain(`Let runs reach ${entry} (sandbox.network).`);
});

test.each(["setup", "command"])("a %s reaches only what is listed, and its failure names the line", async (key) => {
  const { entry, origin, requests } = await serve({ "/": ["text/plain", "Here."] });
  const { trial, validate } = withTask();
  const fetching = { [key]: `curl -fsS ${origin} || curl -fsS --noproxy '' ${origin}` };
  trial(fetching);
  const refused = await validate();
  expect([refused.code === 0, requests]).toEqual([false, []]);
  expect(refused.output).toContain(`sandbox: { network: ["${entry}"] }`);
  trial({ ...fetching, network: entry });
  expect(await validate()).toMatchObject({ code: 0 });
  expect(requests).toEqual(["/"]);
});

test("npm installs from the user's mirror in a setup unasked, and in a check only with packages", async () => {
  const manifest = { name: "tiny", version: "1.0.0" };
  const { origin, pages } = await serve();
  const { dir, trial, validate } = withTask({
    "~/.npmrc": `registry=${origin}/\n`,
    "app/package.json": "{}",
    "package/package.json": JSON.stringify(manifest),
    "package/index.js": "",
  });
  const versions = { "1.0.0": { ...manifest, dist: { tarball: `${origin}/tiny.tgz` } } };
  pages["/tiny"] = ["application/json", JSON.stringify({ name: "tiny", "dist-tags": { latest: "1.0.0" }, versions })];
  pages["/tiny.tgz"] = ["application/gzip", execFileSync("tar", ["cz", "package"], { cwd: dir })];
  const setup = "npm install --no-audit tiny";
  trial({ setup, command: "node -r tiny -e 0" });
  expect(await validate()).toMatchObject({ code: 0 });

  const command = `npm view --fetch-retries 0 --registry ${origin} tiny`;
  trial({ setup, command });
  expect((await validate()).output).toContain("ECONNREFUSED");
  trial({ setup, command, network: "packages" });
  expect(await validate()).toMatchObject({ code: 0 });
});

test("pip installs from the user's mirror, through the proxy that only the gateway knows", async () => {
  const wheel = "tiny-1.0-py3-none-any.whl";
  const proxy = await serve();
  const { dir, trial, validate } = withTask({
    "~/.config/pip/pip.conf": "[global]\nindex-url = http://mirror.test/simple\ntrusted-host = mirror.test\n",
    "wheel/tiny.py": "",
    "wheel/tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
    "wheel/tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "wheel/tiny-1.0.dist-info/RECORD": "",
  });
  execFileSync("python3", ["-m", "zipfile", "-c", wheel, "tiny.py", "tiny-1.0.dist-info"], { cwd: join(dir, "wheel") });
  proxy.pages["http://mirror.test/simple/tiny/"] = ["text/html", `<a href="/${wheel}">${wheel}</a>`];
  proxy.pages[`http://mirror.test/${wheel}`] = ["application/zip", readFileSync(join(dir, "wheel", wheel))];
  const setup = "! env | grep sesame && pip3 install --target lib tiny";
  trial({ setup, command: "test -e lib/tiny.py" });
  expect(await validate({ HTTP_PROXY: proxy.origin.replace("//", "//a:sesame@") })).toMatchObject({ code: 0 });
  expect(proxy.requests).toEqual(Object.keys(proxy.pages));
});

test("a base_url with a port that cannot exist is refused at its line", async () => {
  const text = 'cases: [{ prompt: Hello. }]\nhosts: [{ host: claude, base_url: "http://localhost:99999" }]\n';
  const { code, stderr } = await project({ "trial.yaml": text }).run(["plan"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/trial.yaml:2: .*a host or a port that is not valid/)]);
});
