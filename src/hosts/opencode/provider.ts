import type { Fields } from "../../model/json.ts";
import { SERVER_WAIT_MS } from "../faults.ts";
import type { LaunchSpec } from "../host.ts";
import { narrowed } from "./login.ts";

/** How a run reaches its model. */
export interface Provider {
  /** As `provider/model`. Null leaves the choice to OpenCode. */
  model: string | null;
  variant: string | null;
  config: Fields;
  env: Record<string, string>;
}

const CUSTOM = "custom";
const KEY = "OPENCODE_PROVIDER_KEY";

export function providerOf({ entry, login, user }: LaunchSpec): Provider {
  const { base_url, model, effort } = entry;
  const key = login?.key ?? (base_url ? login?.env?.OPENAI_API_KEY : undefined);
  const auth = key ? { apiKey: `{env:${KEY}}` } : {};
  const named = model?.includes("/") ? model.slice(0, model.indexOf("/")) : null;
  const env = { ...narrowed(login, base_url ? CUSTOM : named, user !== null), ...(key && { [KEY]: key }) };
  if (!base_url) {
    // With no provider named, a key is one for OpenCode's own.
    const config = key ? { provider: { [named ?? "opencode"]: { options: auth } } } : {};
    return { model, variant: effort, config, env };
  }
  const name = model ?? "default";
  const provider = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: base_url, ...auth, headerTimeout: SERVER_WAIT_MS, chunkTimeout: SERVER_WAIT_MS },
    models: { [name]: effort ? { options: { reasoningEffort: effort } } : {} },
  };
  const config = { provider: { [CUSTOM]: provider }, enabled_providers: [CUSTOM] };
  return { model: `${CUSTOM}/${name}`, variant: null, config, env };
}
