// The model server: one that the user has started, or a llama-server of our own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { basename, dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isOnPath, SetupError } from "../setup/commands.js";

/** The largest of the hosts' own prompts takes about 12,000 tokens, and a run needs room beyond that. */
const CONTEXT_TOKENS = 32768;
const HUB_REPOSITORY = /^[\w-][\w.-]*\/[\w.-]+(:\w+)?$/;

const HOW_TO_INSTALL =
  "llama-server is not on PATH. Install llama.cpp, with `brew install llama.cpp` or `conda install -c conda-forge llama.cpp`, " +
  "or name a server that is running: npm run live -- --server http://127.0.0.1:8080";
const HOW_TO_NAME_A_MODEL = `Name a chat model that can call tools, in one of these ways:
  npm run live -- --model ibm-granite/granite-4.0-350m-GGUF:Q8_0   llama-server downloads it from Hugging Face
  npm run live -- --model ~/models/some-model.gguf                 a file that you have
  npm run live -- --server http://127.0.0.1:8080                   a server that is running`;

/** Returns null if the server does not answer. */
function get(url) {
  return fetch(url, { signal: AbortSignal.timeout(10_000) }).catch(() => null);
}

/** Only llama-server has `/props`. */
async function describeServer(address) {
  const props = await (await get(`${address}/props`))?.json().catch(() => null);
  if (!props?.build_info) return address;
  return `llama-server ${props.build_info}, with a context of ${props.default_generation_settings?.n_ctx} tokens`;
}

/** `name` may be left out if the server has one model. */
export async function connectToServer(address, name) {
  const response = await get(`${address}/v1/models`);
  if (!response) throw new SetupError(`Nothing answers at ${address}. Start the server, or leave out --server.`);
  if ([401, 403, 503].includes(response.status))
    throw new SetupError(`${address} answers ${response.status}. It must take any key, and have its model loaded.`);
  const listing = await response.json().catch(() => null);
  const names = Array.isArray(listing?.data) ? listing.data.map(({ id }) => id) : [];
  if (!name && names.length !== 1)
    throw new SetupError(`Choose one of the server's models with --model. It lists: ${names.join(", ") || "none"}.`);
  return { address, model: name ?? names[0], description: await describeServer(address), logFile: null, stop() {} };
}

/** Returns llama-server's arguments for a file, which is looked for in `folder`, or for a repository on the hub. */
function modelArguments(model, folder) {
  if (!model) throw new SetupError(HOW_TO_NAME_A_MODEL);
  const path = resolve(folder, model);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile()) return ["--model", path];
  if (stats) throw new SetupError(`${path} is a folder. Name the GGUF file in it.`);
  if (HUB_REPOSITORY.test(model) && !/\.gguf$/i.test(model)) return ["-hf", model];
  throw new SetupError(`There is no file ${path}. ${HOW_TO_NAME_A_MODEL}`);
}

async function findFreePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Starts llama-server on loopback, and waits until it has loaded the model, which it may first have to download. */
export async function startServer(model, folder, logFile, signal) {
  const source = modelArguments(model, folder);
  if (!isOnPath("llama-server")) throw new SetupError(HOW_TO_INSTALL);
  const name = basename(model).replace(/\.gguf$/i, "");
  const port = await findFreePort();
  const address = `http://127.0.0.1:${port}`;
  const args = [
    ...source,
    ...["--alias", name, "--host", "127.0.0.1", "--port", String(port)],
    ...["--ctx-size", String(CONTEXT_TOKENS), "--parallel", "1"],
    // Older versions need this to call tools.
    "--jinja",
  ];

  console.error(`Starting llama-server. Its log is ${logFile}`);
  mkdirSync(dirname(logFile), { recursive: true });
  const log = openSync(logFile, "w");
  const child = spawn("llama-server", args, { stdio: ["ignore", log, log] });
  closeSync(log);
  const exited = once(child, "exit");
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  const stop = async () => {
    child.kill("SIGTERM");
    // It does not heed the signal until it has finished a batch of tokens, which can take minutes.
    const timer = setTimeout(() => child.kill("SIGKILL"), 5000);
    await exited;
    clearTimeout(timer);
  };

  while (isRunning() && !signal.aborted && !(await get(`${address}/health`))?.ok) await sleep(250);
  if (isRunning() && !signal.aborted)
    return { address, model: name, description: await describeServer(address), logFile, stop };
  await stop();
  const lastLines = readFileSync(logFile, "utf8").trim().split("\n").slice(-8).join("\n");
  throw new SetupError(
    `llama-server could not serve ${model}. Its log ends:\n\n${lastLines}\n\n${HOW_TO_NAME_A_MODEL}`,
  );
}
