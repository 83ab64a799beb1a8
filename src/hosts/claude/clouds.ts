// The cloud providers that Claude Code can use in place of Anthropic's own API.
import { pickVariables } from "../login.ts";
import {
  describeAzure,
  describeBedrock,
  describeMantle,
  describeVertex,
  findGoogleFile,
  listAwsFiles,
  listAwsRegions,
  MADE_UP_KEY,
  pickAwsVariables,
} from "../providers.ts";
import type { User } from "../user.ts";
import type { Provider } from "../wire-traits.ts";

type Env = Readonly<Record<string, string | undefined>>;

interface Cloud {
  title: string;
  /** Picks the variables that set it up. */
  pick(env: Env): Record<string, string>;
  listFiles(user: User): string[];
  describe(env: Env, user: User): Provider;
  /** The variables that take the place of its credentials in a scripted run. */
  madeUp: Record<string, string | undefined>;
}

export const CLOUD_SWITCHES = ["BEDROCK", "MANTLE", "VERTEX", "FOUNDRY"].map((name) => `CLAUDE_CODE_USE_${name}`);

const isOn = (value: string | undefined): boolean => /^(1|true|yes|on)$/i.test(value ?? "");

const BEDROCK: Cloud = {
  title: "Amazon Bedrock",
  pick: (env) => ({
    ...pickAwsVariables(env),
    ...pickVariables(env, /^(CLAUDE_CODE_(USE|SKIP)_(BEDROCK|MANTLE)(_AUTH)?|ANTHROPIC_BEDROCK_\w+)$/),
  }),
  listFiles: listAwsFiles,
  describe: (env, user) =>
    (isOn(env.CLAUDE_CODE_USE_MANTLE) ? describeMantle : describeBedrock)(env, listAwsRegions(user)),
  madeUp: { AWS_BEARER_TOKEN_BEDROCK: MADE_UP_KEY.key },
};

const VERTEX: Cloud = {
  title: "Vertex AI",
  pick: (env) =>
    pickVariables(
      env,
      /^(CLAUDE_CODE_(USE_VERTEX|SKIP_VERTEX_AUTH)|ANTHROPIC_VERTEX_\w+|CLOUD_ML_REGION|VERTEX_REGION_\w+|GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_(QUOTA_)?PROJECT)|METADATA_SERVER_DETECTION)$/,
    ),
  listFiles: (user) => [findGoogleFile(user.env.GOOGLE_APPLICATION_CREDENTIALS, user)],
  describe: (env) =>
    describeVertex([env.CLOUD_ML_REGION || "us-east5", ...Object.values(pickVariables(env, /^VERTEX_REGION_/))]),
  madeUp: {
    CLAUDE_CODE_SKIP_VERTEX_AUTH: "1",
    ANTHROPIC_VERTEX_PROJECT_ID: "made-up-project",
    METADATA_SERVER_DETECTION: "none",
  },
};

const FOUNDRY: Cloud = {
  title: "Microsoft Foundry",
  pick: (env) => pickVariables(env, /^(CLAUDE_CODE_(USE_FOUNDRY|SKIP_FOUNDRY_AUTH)|ANTHROPIC_FOUNDRY_\w+|AZURE_\w+)$/),
  listFiles: () => [],
  describe: (env) => describeAzure(env.ANTHROPIC_FOUNDRY_RESOURCE, Boolean(env.ANTHROPIC_FOUNDRY_API_KEY)),
  madeUp: { ANTHROPIC_FOUNDRY_API_KEY: MADE_UP_KEY.key },
};

/** Finds the cloud that these variables switch to, with the name of its switch. */
export function findCloud(env: Env): (Cloud & { name: string }) | null {
  const name = CLOUD_SWITCHES.find((one) => isOn(env[one]));
  if (!name) return null;
  return { ...(name.endsWith("VERTEX") ? VERTEX : name.endsWith("FOUNDRY") ? FOUNDRY : BEDROCK), name };
}
