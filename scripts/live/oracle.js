// What a run's verdict and token counts must be, going by the server's traffic and the workspace on disk.
// It shares no code with skilltrial, and never reads a host's output.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";

/** Returns a hash of the files of the run that is under way, given the folder that skilltrial has as its TMPDIR. */
export function workspaceOfCurrentRun(scratch) {
  const isRun = (name) => /-\d+-run$/.test(name);
  const numberOf = (path) => Number(/(\d+)-run$/.exec(path)[1]);
  const runs = readdirSync(scratch, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) =>
      readdirSync(join(scratch, name))
        .filter(isRun)
        .map((run) => join(scratch, name, run)),
    );
  // Runs are made one at a time, and their folders are numbered in order. Earlier ones may still await removal.
  const started = runs.filter((run) => existsSync(join(run, "workspace"))).sort((a, b) => numberOf(a) - numberOf(b));
  if (started.length === 0) return null;
  return createHash("sha256")
    .update(listFiles(join(started.at(-1), "workspace")))
    .digest("hex");
}

function listFiles(folder) {
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => a.name.localeCompare(b.name));
  return entries
    .filter(({ name }) => ![".git", "node_modules", "__pycache__"].includes(name))
    .map((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return listFiles(path);
      if (entry.isSymbolicLink()) return `${path} -> ${readlinkSync(path)}\n`;
      return `${path} ${entry.isFile() ? readFileSync(path, "base64") : ""}\n`;
    })
    .join("");
}

function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** Returns every object within a JSON value, the value itself included. */
function objectsIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return [...(Array.isArray(value) ? [] : [value]), ...Object.values(value).flatMap(objectsIn)];
}

/** Returns all the text of a request but for what the model wrote itself, in any of the three wire formats. */
function textShownIn(value) {
  if (typeof value === "string") return value;
  if (typeof value !== "object" || value === null) return "";
  const isOwn = value.role === "assistant" || value.type === "reasoning" || /_call$/.test(value.type);
  return isOwn ? "" : Object.values(value).map(textShownIn).join("\n");
}

/** Whether the text holds a quarter of the lines of this Markdown file's body, leaving out the short ones. */
function holdsFile(text, file) {
  const body = readFileSync(file, "utf8").replace(/^---\n.*?\n---\n/s, "");
  const lines = body.split("\n").filter((line) => line.replace(/\W/g, "").length >= 12);
  return lines.filter((line) => text.includes(line.trim())).length >= lines.length / 4;
}

/** Requests for a model's reply. Hosts also ask for lists of models and for counts of tokens. */
export function isModelRequest({ path }) {
  return /\/(chat\/completions|responses|messages)(\?|$)/.test(path);
}

/** Grok Build asks for a session's title by forcing a tool. Its usage leaves that request out. */
export function isTitleRequest({ request }) {
  const tools = parseJson(request)?.tools ?? [];
  return tools.length === 1 && tools[0].function?.name === "session_title";
}

/** Reads a response, streamed or not. `tokens` is null if the server gave no final count. */
export function readResponse({ status, response }) {
  const events = [...response.matchAll(/^data: ?(.*)$/gm)].map(([, data]) => parseJson(data));
  const objects = objectsIn(events.length > 0 ? events : parseJson(response));
  const ends = objects.flatMap(
    (one) => one.finish_reason ?? one.stop_reason ?? /^response\.(completed|incomplete)$/.exec(one.type)?.[1] ?? [],
  );
  const hasEnded = status === 200 && ends.length > 0;
  const usage = Object.assign({}, ...objects.map((one) => one.usage));
  const textOf = (one) => (/^(text|text_delta|output_text)$/.test(one.type) ? one.text : one.content);
  const hasCalls = objects.some((one) => one.tool_calls?.length > 0 || /^(tool_use|function_call)$/.test(one.type));
  const hasText = objects.map(textOf).some((text) => typeof text === "string" && text.trim() !== "");
  const isCapped = ends.some((reason) => ["length", "max_tokens", "incomplete"].includes(reason));
  return {
    hasCalls: hasEnded && hasCalls,
    isAnswer: hasEnded && hasText && !hasCalls && !isCapped,
    hasFailed: (status !== null && status !== 200) || objects.some((one) => one.error),
    hasEnded,
    tokens: hasEnded ? tokensIn(usage) : null,
    // Anthropic's format gives the input's count as a reply begins.
    tokensSoFar: tokensIn(usage),
  };
}

/** Anthropic's format leaves the cached tokens out of its input count, and OpenAI's two include them. */
function tokensIn(usage) {
  const [input, output] = [usage.prompt_tokens ?? usage.input_tokens, usage.completion_tokens ?? usage.output_tokens];
  if (input === undefined || output === undefined) return null;
  const details = usage.prompt_tokens_details ?? usage.input_tokens_details;
  const [read, written] = [usage.cache_read_input_tokens ?? 0, usage.cache_creation_input_tokens ?? 0];
  return { input: input + read + written, cached: details?.cached_tokens ?? read, output };
}

/** Returns null if none of these responses has a count. */
export function sumTokens(exchanges) {
  const counts = exchanges.flatMap((exchange) => readResponse(exchange).tokensSoFar ?? []);
  const total = (key) => counts.reduce((sum, tokens) => sum + tokens[key], 0);
  return counts.length > 0 ? { input: total("input"), cached: total("cached"), output: total("output") } : null;
}

/**
 * Returns the verdict of docs/reference/verdicts.md for one attempt's exchanges, or null if they settle none. Each request shows
 * what the turn before it did, so a load and an edit that first show in the same request fell in the same turn.
 */
export function verdictOf(exchanges, { should_trigger, then_reads = [] }, skillFolder) {
  const texts = exchanges.map(({ request }) => textShownIn(parseJson(request)));
  const first = (index) => (index < 0 ? Infinity : index);
  const firstWith = (path) => first(texts.findIndex((text) => holdsFile(text, join(skillFolder, path))));
  const load = firstWith("SKILL.md");
  const hasAnswered = exchanges.length > 0 && readResponse(exchanges.at(-1)).isAnswer;

  if (!should_trigger) {
    const pages = readdirSync(join(skillFolder, "pages")).map((name) => firstWith(`pages/${name}`));
    if (Math.min(load, ...pages) < Infinity) return "misfired";
    return hasAnswered ? "clean" : null;
  }
  const edit = first(exchanges.findIndex(({ observed }) => observed !== exchanges[0].observed));
  const page = Math.min(...[then_reads].flat().map(firstWith));
  if (load < edit && (then_reads.length === 0 || page < edit)) return "fired";
  if (edit === Infinity && !hasAnswered) return null;
  if (load === Infinity) return "missed";
  return load < edit ? "partial" : "late";
}

/** Returns the tokens of each reply that llama-server's own log has timed. `fresh` is the input that was not cached. */
export function repliesInServerLog(log) {
  const timings = log.matchAll(/prompt eval time =[^/\n]*\/ *(\d+) tokens.*\n.* eval time =[^/\n]*\/ *(\d+) tokens/g);
  return [...timings].map(([, fresh, output]) => ({ fresh: Number(fresh), output: Number(output) }));
}
