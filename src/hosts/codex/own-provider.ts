// Reads the `model_provider` that the user's config.toml chooses in place of OpenAI, and describes it to a run.
import { count, type Fields, fields, list, mapValues, text } from "../../util/json.ts";
import type { Login } from "../host.ts";
import { SECRET_HEADER } from "../login.ts";
import { listAwsFiles, pickAwsVariables } from "../providers.ts";
import type { User } from "../user.ts";

export const BEDROCK = "amazon-bedrock";
/** The built-in providers that are servers on this machine, and their ports. */
export const LOCAL_PORTS: Record<string, number> = { ollama: 11434, lmstudio: 1234 };

/** Returns the settings with those of the chosen profile over them. */
export const applyProfile = (config: Fields): Fields => ({
  ...config,
  ...fields(fields(config.profiles)[text(config.profile)]),
});

export interface OwnProvider {
  name: string;
  /** Its table in `model_providers`. */
  table: Fields;
}

export function findOwnProvider(config: Fields, { env }: User): OwnProvider | null {
  const name = text(applyProfile(config).model_provider);
  if (!name || name === "openai") return null;
  if (!Object.hasOwn(LOCAL_PORTS, name)) return { name, table: fields(fields(config.model_providers)[name]) };
  const base_url = env.CODEX_OSS_BASE_URL || `http://localhost:${env.CODEX_OSS_PORT || LOCAL_PORTS[name]}/v1`;
  return { name, table: { name, base_url } };
}

/** Returns null if the provider's key is not set. `findOpenAiLogin` is for a provider that takes OpenAI's login. */
export function findProviderLogin(
  { name, table }: OwnProvider,
  user: User,
  findOpenAiLogin: () => Login | null,
): Login | null {
  const source = `the provider ${name} in config.toml`;
  if (name === BEDROCK) {
    const settings = {
      model_provider: name,
      ...(table.aws !== undefined && { [`model_providers.${name}.aws`]: table.aws }),
    };
    return { source, env: pickAwsVariables(user.env), settings, credentialFiles: listAwsFiles(user) };
  }
  const key = findKey(table, source, user);
  if (!key && table.env_key) return null;
  const takesOpenAiLogin = !key && (table.requires_openai_auth === true || !text(table.base_url));
  const login = takesOpenAiLogin ? findOpenAiLogin() : (key ?? { source });
  if (!login) return null;

  // Headers go by variables, so that the gateway can swap those that hold a key.
  const headers = Object.entries({
    ...mapValues(fields(table.http_headers), text),
    ...mapValues(fields(table.env_http_headers), (variable) => user.env[text(variable)] ?? ""),
  }).flatMap(([header, value], index) => (value ? { header, value, variable: `CODEX_HEADER_${index}` } : []));
  const described = {
    // Codex tells Azure by its address, which the gateway's replaces, or else by this name.
    name: /\.azure(-api)?\./.test(text(table.base_url)) ? "Azure" : text(table.name) || name,
    query_params: fields(table.query_params),
    env_http_headers: Object.fromEntries(headers.map(({ header, variable }) => [header, variable])),
    ...(!takesOpenAiLogin && { requires_openai_auth: false }),
  };
  return {
    ...login,
    env: { ...login.env, ...Object.fromEntries(headers.map(({ variable, value }) => [variable, value])) },
    keys: headers.flatMap(({ header, value }) => (SECRET_HEADER.test(header) ? value : [])),
    settings: { "model_providers.trial": described },
  };
}

function findKey(table: Fields, source: string, { env }: User): Login | null {
  const variable = text(table.env_key);
  const key = variable ? env[variable] : text(table.experimental_bearer_token);
  if (key) return { source: variable || source, key };
  const { command, args, refresh_interval_ms: interval } = fields(table.auth);
  if (!text(command)) return null;
  const argv = [command, ...list(args)].map(text);
  return { source, command: { argv, parse: (printed) => ({ key: printed }), validMs: count(interval) || 300_000 } };
}
