import { onTestFinished } from "vitest";
import { getHost } from "../../src/hosts/registry.ts";
import { isSideRequest, play } from "../../src/stand-in/play.ts";
import { startStandIn } from "../../src/stand-in/server.ts";

export const KEY = "sk-made-up-4f9c2b7e1d8a4c6f9b3e";
export const LOAD = [[{ load: "greet" }]];

/** Where a confined agent sees its folders. */
export const STAGE = {
  home: "/run/agent/home",
  workspace: "/run/agent/workspace",
  skill: (name = "greet") => `/run/agent/home/.agents/skills/${name}`,
};

export const ADDRESS_VARIABLES = {
  claude: "ANTHROPIC_BASE_URL",
  codex: "OPENAI_BASE_URL",
  opencode: "OPENAI_BASE_URL",
  grok: "GROK_MODELS_BASE_URL",
  gemini: "GOOGLE_GEMINI_BASE_URL",
};

export const refuse = (status, more = {}) => ({ parts: [], refusal: { status, ...more } });
export const HANG = { parts: [{ fault: "hang" }] };

/**
 * The stand-in in the place of a paid provider. `decide(request, n)` gives a script or a reply, where `n` counts the
 * runs begun so far, from 1. `requests` leaves out the host's side requests, such as for a title. `bare` is for a
 * host that is given no tools, as a judge is.
 */
export async function provider(decide = () => [], { bare = false } = {}) {
  const requests = [];
  const openings = () => requests.filter(({ turn }) => turn === 0);
  const standIn = await startStandIn(async (request) => {
    const { dialect } = getHost(request.wire === "anthropic-messages" ? "claude" : "codex");
    const isMain = !isSideRequest(request, bare);
    if (isMain) requests.push({ ...request, at: performance.now() });
    const decided = isMain ? await decide(request, openings().length) : [];
    return Array.isArray(decided) ? play(decided, request, dialect, STAGE) : decided;
  });
  onTestFinished(() => standIn.close());
  const keyless = (host, more) => ({ host, base_url: standIn.origin + getHost(host).dialect.basePath, ...more });
  return {
    origin: standIn.origin,
    requests,
    openings,
    /** A host entry that names no key. */
    keyless,
    /** The user's own variable that sends this host's usual key or login here. */
    pairing: (host) => ({ [ADDRESS_VARIABLES[host]]: keyless(host).base_url }),
    entry: (host, more) => keyless(host, { api_key_env: "TRIAL_KEY", ...more }),
  };
}
