import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { Machine } from "../../../src/attempt/machine.ts";
import { openNetwork } from "../../../src/attempt/network.ts";
import { describeBlocked } from "../../../src/attempt/network-list.ts";
import { ProcessTree } from "../../../src/attempt/process-tree.ts";
import { buildRunEnv, makeEmptyRunDirs } from "../../../src/attempt/run-dirs.ts";
import { buildPolicy, confineCommand } from "../../../src/attempt/sandbox-policy.ts";
import { requireSandbox } from "../../../src/sandbox/detect.ts";
import { buildTree } from "../../../src/snapshot/tree.ts";
import { PATH, project } from "../../support/project.js";

const SANDBOX = requireSandbox({ PATH });
const GO_SETTINGS = process.platform === "darwin" ? "Library/Application Support" : ".config";
const CURL = "curl -sS --max-time 20";

/** A server on the machine's loopback that answers with its path, and lists the requests that it gets. */
async function serve() {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    response.end(`served ${request.url}`);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return { port: server.address().port, requests };
}

/** A machine with a throwaway home. `open` gives a run on it, whose `sh` runs a script and returns all its output. */
function machineWith({ files = {}, env = () => ({}), sandbox = SANDBOX } = {}) {
  const { home } = project(files);
  const machine = new Machine({ env: { PATH, HOME: home, ...env(home) }, inputs: new Map(), sandbox, hidden: [] });
  onTestFinished(() => machine.close());
  const open = async (request, paths = {}) => {
    const job = { sandbox: { read: [], write: [], copy: [], workspace: "write", ...paths } };
    const dirs = await makeEmptyRunDirs(machine.scratch.newFolder(), buildTree([]), job, machine);
    mkdirSync(dirs.real.workspace);
    const network = await openNetwork({ entries: [], ...request }, dirs, machine);
    onTestFinished(() => network.close());
    const start = (command, more = {}) => {
      const given = network.addVariables({ ...buildRunEnv(dirs, machine), PATH, ...more });
      const policy = buildPolicy(job, dirs, machine, null, null, network);
      const { argv, env } = sandbox ? confineCommand(sandbox, policy, command, given) : { argv: command, env: given };
      const tree = new ProcessTree(argv, env, dirs, sandbox, network);
      onTestFinished(() => tree.kill());
      return tree.child;
    };
    const finish = async ({ stdout, stderr }) => (await Promise.all([stdout, stderr].map(text))).join("");
    return { network, dirs, start, finish, sh: (script, more) => finish(start(["/bin/sh", "-c", script], more)) };
  };
  return { home, open };
}

/** A model at `origin` whose requests are forwarded and listed in `held`. */
function modelAt(origin, more) {
  const held = [];
  const onRequest = ({ url }) => held.push(url.pathname) && { onHead() {}, onData() {}, onEnd() {} };
  const watcher = { onRequest, onBadRequest() {}, onUntrusted() {} };
  return { held, origins: [origin], keys: [], standIn: null, caVariables: [], needsCa: false, watcher, ...more };
}

describe("a closed network", () => {
  test("a server on the machine's loopback is reached only if it is listed, directly or by the proxy", async () => {
    const [listed, other] = [await serve(), await serve()];
    const { sh, network } = await machineWith().open({ entries: [`localhost:${listed.port}`] });
    for (const flags of ["", "--noproxy ''", "--noproxy '' --proxytunnel"])
      for (const host of ["localhost", "127.0.0.1"]) {
        expect(await sh(`${CURL} ${flags} ${host}:${listed.port}/a`)).toBe("served /a");
        expect(await sh(`${CURL} ${flags} ${host}:${other.port}/a`)).not.toContain("served");
      }
    expect([other.requests, network.blocked]).toEqual([[], [`localhost:${other.port}`]]);
  });

  test("an MCP server's port is allowed by being named, and a model's base URL is watched", async () => {
    const [mcp, provider] = [await serve(), await serve()];
    const model = modelAt(`http://127.0.0.1:${provider.port}`);
    const { sh, network } = await machineWith().open({ urls: [`http://localhost:${mcp.port}/mcp`], model });
    const urls = [`localhost:${mcp.port}/mcp`, network.toBaseUrl(`${model.origins[0]}/b`)];
    expect(await sh(`${CURL} ${urls.join(" ")}`)).toBe("served /mcpserved /b");
    expect(model.held).toEqual(["/b"]);
  });

  test("a model's own port is watched too", { tags: ["linux"] }, async () => {
    const model = modelAt(`http://127.0.0.1:${(await serve()).port}`);
    const { sh } = await machineWith().open({ model });
    expect([await sh(`${CURL} ${model.origins[0]}/a`), model.held]).toEqual(["served /a", ["/a"]]);
  });

  test("a port below 1024 leads out too, and the command keeps its ids and gets no capability", {
    tags: ["linux"],
  }, async () => {
    const standIn = await serve();
    const model = modelAt("http://localhost", { standIn: `http://127.0.0.1:${standIn.port}` });
    const { sh } = await machineWith().open({ model });
    const output = await sh(`${CURL} localhost/a; echo; id -u; grep CapEff /proc/self/status; touch /usr/a`);
    expect(output).toMatch(new RegExp(`^served /a\n${process.getuid()}\nCapEff:\\s0+\n.*Read-only`));
  });

  test("two runs serve on the same port at once, and each reaches its own", { tags: ["linux"] }, async () => {
    const { port } = await serve();
    const { open } = machineWith();
    const script = `require("http").createServer((_, r) => r.end(process.argv[1])).listen(${port}, () => {
      console.log("up");
      process.stdin.once("data", () => require("http").get("http://localhost:${port}", (r) =>
        r.on("data", (name) => process.stderr.write(name, () => process.exit()))));
    })`;
    const children = [];
    for (const name of ["one", "two"]) children.push((await open({})).start([process.execPath, "-e", script, name]));
    await Promise.all(children.map(({ stdout }) => once(stdout, "data")));
    const answers = children.map(({ stdin, stderr }) => stdin.write("go") && text(stderr));
    expect(await Promise.all(answers)).toEqual(["one", "two"]);
  });

  test("the command gets its own variables and its input, and nothing of the step that opened the ports", {
    tags: ["linux"],
  }, async () => {
    const { start, finish, sh, dirs } = await machineWith().open({});
    writeFileSync(join(dirs.real.workspace, "package.json"), "{ broken");
    const own = { NODE_OPTIONS: "--require /missing.js", "odd.name": "kept", IFS: "x" };
    const lines = (await finish(start(["/usr/bin/env"], own))).split("\n");
    for (const pair of Object.entries(own)) expect(lines).toContainEqual(expect.stringContaining(pair.join("=")));
    expect(lines.filter((line) => line.startsWith("NODE_CHANNEL"))).toEqual([]);
    expect(await sh("test -e /proc/$$/fd/3 || echo closed; cat /proc/[0-9]*/comm")).not.toMatch(/^(?!closed)|node/);
    const cat = start(["/bin/cat"]);
    cat.stdin.end("the prompt");
    expect(await finish(cat)).toBe("the prompt");
  });

  test("Node says nothing about the proxy", async () => {
    expect(await (await machineWith().open({})).sh("node -p 1")).toBe("1\n");
  });
});

describe("an open network", () => {
  test.each([
    ["listed", SANDBOX, ["open"]],
    ["unconfined", null, []],
  ])("%s: everything is reached, directly or by the proxy", async (_, sandbox, entries) => {
    const { port } = await serve();
    const { sh, network } = await machineWith({ sandbox }).open({ entries });
    const output = await sh(`${CURL} localhost:${port}/a; ${CURL} --noproxy '' localhost:${port}/b`);
    expect([output, network.blocked]).toEqual(["served /aserved /b", undefined]);
  });

  test("a run's port refuses another run's token, and closes with the run", async () => {
    const { port, requests } = await serve();
    const { open } = machineWith();
    const runs = [await open({ entries: ["open"] }), await open({ entries: ["open"] })];
    const [own, other] = runs.map(({ network }) => new URL(network.addVariables({}).HTTP_PROXY));
    const ask = async ({ username, password }) => {
      const headers = { "Proxy-Authorization": `Basic ${btoa(`${username}:${password}`)}` };
      const options = { host: own.hostname, port: own.port, path: `http://localhost:${port}/`, headers, agent: false };
      return (await once(get(options), "response"))[0].resume().statusCode;
    };
    expect([await ask(other), requests.length, await ask(own)]).toEqual([407, 0, 200]);
    runs[0].network.close();
    await expect(ask(own)).rejects.toThrow("ECONNREFUSED");
  });
});

describe("a run's settings", () => {
  const pem = (kind, body) => `-----BEGIN ${kind}-----\n${body}\n-----END ${kind}-----\n`;

  test("a host trusts the gateway's CA and the user's, and gets neither their proxy nor a private key", async () => {
    const standIn = await serve();
    const more = { standIn: `http://127.0.0.1:${standIn.port}`, needsCa: true, caVariables: ["CURL_CA_BUNDLE"] };
    const model = modelAt("https://model.test", more);
    const plain = await machineWith().open({ model });
    expect(await plain.sh(`${CURL} https://model.test/a; ls -A`)).toBe("served /a");

    const { open } = machineWith({
      files: { "~/ours.pem": pem("PRIVATE KEY", "sesame") + pem("CERTIFICATE", "ours") },
      env: (home) => ({ NODE_EXTRA_CA_CERTS: `${home}/ours.pem`, HTTPS_PROXY: `http://a:sesame@${standIn.port}.test` }),
    });
    const { sh } = await open({ entries: ["packages"], model });
    const [extra, bundle] = [await sh("cat $NODE_EXTRA_CA_CERTS"), await sh("cat $CURL_CA_BUNDLE")];
    expect(extra.match(/BEGIN.*|ours/g)).toEqual(["BEGIN CERTIFICATE-----", "ours", "BEGIN CERTIFICATE-----"]);
    expect(bundle.endsWith(extra) && bundle.length > 10 * extra.length).toBe(true);
    expect(await sh("env; cat ~/.m2/* $APT_CONFIG </dev/null")).not.toMatch(/sesame|\.test/);
  });

  test("with packages, a run is told of the user's mirrors and of no login", async () => {
    const at = (name) => `http://127.0.0.1:1/${name}`;
    const { open } = machineWith({
      files: {
        "~/.npmrc": `@ours:registry=${at("npm")}\n@theirs:registry=http://a:sesame@127.0.0.1:1\n//a/:_authToken=sesame\n`,
        "~/.config/pip/pip.conf": `[global]\nextra-index-url =\n  ${at("pip1")}\n  ${at("pip2")}\n`,
        "~/.config/uv/uv.toml": `[[index]]\nurl = "${at("uv")}"\ndefault = true\n`,
        [`~/${GO_SETTINGS}/go/env`]: `GOPROXY=${at("go")},direct\nGOAUTH=sesame\n`,
        "~/.cargo/config.toml": `source.crates-io.replace-with = "ours"
registries.ours = { index = "sparse+${at("cargo")}", token = "sesame" }`,
      },
    });
    const script = "env; cat ~/.npmrc ~/.cargo/config.toml";
    const told = await (await open({ entries: ["packages"] })).sh(script);
    for (const setting of [
      `@ours:registry=${at("npm")}`,
      `PIP_EXTRA_INDEX_URL=${at("pip1")} ${at("pip2")}`,
      `UV_DEFAULT_INDEX=${at("uv")}`,
      `GOPROXY=${at("go")},direct`,
      `index = "sparse+${at("cargo")}"`,
      'replace-with = "ours"',
    ])
      expect(told).toContain(setting);
    expect(told).not.toContain("sesame");
    expect(await (await open({})).sh(script)).not.toContain(at(""));
  });

  test("Maven's settings are never written into a folder of the user's that the trial opens", async () => {
    const { home, open } = machineWith({ files: { "~/.m2/repository/a": "" } });
    const { sh } = await open({ entries: ["packages"] }, { write: ["~/.m2"] });
    expect(await sh("echo $MAVEN_OPTS")).toMatch(/^-Duser\.home=.* -Dhttps\.proxyPort=\d+/);
    expect(await sh('. ~/.mavenrc && cat "$2"')).toContain("<proxy>");
    expect(existsSync(join(home, ".m2/settings.xml"))).toBe(false);
  });
});

test("the line that would allow what was blocked keeps what is listed, and names the preset for a registry", () => {
  const advice = describeBlocked(["pypi.org", "registry.npmjs.org", "localhost:5432"], ["*.example.org"]);
  expect(advice).toContain('sandbox: { network: ["*.example.org", packages, "localhost:5432"] }');
});
