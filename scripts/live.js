// Runs a trial, a judge and a draft on a local model, and compares what skilltrial reports with the server's traffic.
// docs/reference/local-models.md describes it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { compareWithLogs } from "./live/compare.js";
import { compareExample, EXAMPLES, writeExample } from "./live/example.js";
import { workspaceOfCurrentRun } from "./live/oracle.js";
import { startRelay } from "./live/relay.js";
import { connectToServer, startServer } from "./live/server.js";
import { HOSTS, hostEntry, SKILL, writeTrial } from "./live/trial.js";
import { CLI, PINNED_PATH, ROOT, SetupError } from "./setup/commands.js";

const EXIT = { agreed: 0, disagreed: 1, usage: 2, incomplete: 3, interrupted: 130 };
/** npm runs a script in the package's folder, but a path that the user types is relative to their own. */
const USER_FOLDER = process.env.INIT_CWD ?? process.cwd();

function parseCount(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(text);
}

function parseHosts(text) {
  const hosts = [...new Set(text.split(",").map((name) => name.trim()))];
  if (hosts.every((name) => HOSTS.includes(name))) return hosts;
  throw new InvalidArgumentError(`The hosts that can use a local server are ${HOSTS.join(", ")}.`);
}

function parseAddress(text) {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.search)
    throw new InvalidArgumentError("It must be an address such as http://127.0.0.1:8080.");
  return url.origin + url.pathname.replace(/(\/v1)?\/*$/, "");
}

const command = new Command("npm run live --")
  .description("Run a trial on a local model, and compare every verdict and token count with the server's traffic.")
  .option("--model <model>", "a GGUF file or a Hugging Face repository to serve; with --server, the model's name there")
  .option("--server <address>", "use this server, and start none", parseAddress)
  .addOption(
    new Option("--host <names>", "the hosts, as a comma list; the first also judges and drafts")
      .argParser(parseHosts)
      .default(["opencode", "codex", "claude", "pi"], "opencode,codex,claude,pi"),
  )
  .addOption(new Option("--example <name>", "run this example in place of the usual trial").choices(EXAMPLES))
  .addOption(
    new Option("--ablate <folder>", "run `ablate` on the trial.yaml of this project instead").conflicts("example"),
  )
  .option("--subsets <n>", "with --ablate: the runs of each case on subsets of the skill", parseCount)
  .option("--repeats <n>", "runs of each case, arm and host", parseCount, 1)
  .option("--timeout <seconds>", "the time that a run may take", parseCount, 300)
  .option("--out <folder>", "a new folder for the trial, its results and the logs (default: under .skilltrial)")
  .option("--no-sandbox", "run the agents unconfined")
  .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT.usage));
const options = command.parse().opts();

const interruption = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interruption.abort());

/** Runs the built CLI in the trial's folder, and returns its exit code. It reports its runs even if interrupted. */
async function runCli(args, { cwd, scratch }) {
  const all = [...args, "--yes", ...(options.sandbox ? [] : ["--no-sandbox"])];
  console.log(`\n$ skilltrial ${all.join(" ")}`);
  const env = { ...process.env, PATH: PINNED_PATH, TMPDIR: scratch };
  const child = spawn(process.execPath, [CLI, ...all], { cwd, env, stdio: "inherit" });
  const interrupt = () => child.kill("SIGINT");
  interruption.signal.addEventListener("abort", interrupt);
  const [code] = await once(child, "exit");
  interruption.signal.removeEventListener("abort", interrupt);
  interruption.signal.throwIfAborted();
  return code;
}

function chooseOutFolder() {
  if (!options.out) return join(ROOT, ".skilltrial/live", new Date().toISOString().slice(0, 19).replaceAll(":", "-"));
  const out = resolve(USER_FOLDER, options.out);
  // Runs that were resumed would have no traffic to be compared with.
  const isTaken = existsSync(out) && (!statSync(out).isDirectory() || readdirSync(out).length > 0);
  if (isTaken) throw new SetupError(`${out} is in use. Name a new folder with --out.`);
  return out;
}

/** `cleanUps` collects what must be undone at the end, however it comes. */
async function runLive(cleanUps) {
  const out = chooseOutFolder();
  if (options.ablate && !existsSync(resolve(USER_FOLDER, options.ablate, "trial.yaml")))
    throw new SetupError(`${options.ablate} holds no trial.yaml. --ablate takes the folder of a project.`);
  const server = options.server
    ? await connectToServer(options.server, options.model)
    : await startServer(options.model, USER_FOLDER, join(out, "llama-server.log"), interruption.signal);
  cleanUps.push(server.stop);
  const scratch = mkdtempSync(join(tmpdir(), "live-"));
  cleanUps.push(() => rmSync(scratch, { recursive: true, force: true }));
  mkdirSync(out, { recursive: true });

  // Each user of the model has a relay of its own, so that the judge's requests are never taken for an agent's.
  const relays = {};
  for (const role of ["agents", "judge", "draft", "user"]) {
    const observe = role === "agents" ? () => workspaceOfCurrentRun(scratch) : undefined;
    relays[role] = await startRelay(server.address, join(out, `${role}.jsonl`), observe);
    cleanUps.push(relays[role].close);
  }

  const machine = `${process.platform} ${process.arch}, ${availableParallelism()} cores (${cpus()[0]?.model})`;
  console.log(`Model: ${server.model}\nServer: ${server.description}\nMachine: ${machine}`);
  const [first] = options.host;
  const entryFor = (host, { origin }) => hostEntry(host, server.model, origin);
  const cwd = join(out, "trial");
  const { ablate, subsets, repeats, timeout } = options;
  const example = ablate ? resolve(USER_FOLDER, ablate) : options.example && join(ROOT, "examples", options.example);
  const settings = { hosts: options.host.map((host) => entryFor(host, relays.agents)), repeats, timeout };
  const trial = example
    ? writeExample(example, cwd, { ...settings, user: entryFor(first, relays.user) })
    : writeTrial(cwd, { ...settings, judge: entryFor(first, relays.judge) });

  // One run at a time tells whose each request is. Without early stop, all that a verdict rests on reaches the server.
  const verb = ablate
    ? ["ablate", "--repeats", `${repeats}`, ...(subsets ? ["--subsets", `${subsets}`] : [])]
    : ["run"];
  const code = await runCli([...verb, "--out", "../results", "--jobs", "1", "--no-early-stop"], { cwd, scratch });
  const recordFiles = (ablate ? ["subsets", "test"] : ["."])
    .map((stage) => join(out, "results", stage, "records.jsonl"))
    .filter(existsSync);
  if (recordFiles.length === 0 || relays.agents.exchanges.length === 0)
    throw new SetupError(
      `The trial ended with exit code ${code} before any run reached the server. See above for why.`,
    );

  const drafter = ["--host", first, "--model", server.model, "--base-url", entryFor(first, relays.draft).base_url];
  const counts = ["--positives", "3", "--negatives", "3"];
  if (!example) await runCli(["init", SKILL, "--draft", ...counts, ...drafter, "--out", "-"], { cwd, scratch });

  // The server's log is whole only once the server has ended.
  await server.stop();
  const compare = example ? compareExample : compareWithLogs;
  const { text, disagreements, compared } = compare({ out, recordFiles, trial, relays, serverLog: server.logFile });
  console.log(`\n${text}\n\nThe trial, its results and the logs are in ${out}`);
  if (disagreements > 0) return EXIT.disagreed;
  return compared > 0 ? EXIT.agreed : EXIT.incomplete;
}

const cleanUps = [];
try {
  process.exitCode = await runLive(cleanUps);
} catch (error) {
  const isInterrupted = interruption.signal.aborted;
  if (!isInterrupted && !(error instanceof SetupError)) throw error;
  console.error(
    isInterrupted ? "Nothing was compared. The relay has ended, so this trial cannot be resumed." : error.message,
  );
  process.exitCode = isInterrupted ? EXIT.interrupted : EXIT.incomplete;
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
}
