// Verifies that the agent reaches its mocks: that their tools are offered, and that its shell finds the commands and
// addresses.
import { STUBS_FOLDER } from "../../attempt/layout.ts";
import { listMockedPrograms } from "../../mocks/commands.ts";
import { listMockedOrigins } from "../../mocks/routes.ts";
import { listServerTools } from "../../mocks/tool-list.ts";
import { listMockedServers, type Mocks, NO_MOCKS } from "../../model/mocks.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { mapValues } from "../../util/json.ts";
import { shellQuote } from "../../util/text.ts";

const PROBE = "mock-probe";
const ANSWERS = { command: "the-command-was-answered", request: "the-request-was-answered" };

/** Keeps what a host sees of the mocks, and answers only the probes. So cases that differ in answers share a proof. */
export function toProbedMocks(mocks: Mocks): Mocks {
  const programs = listMockedPrograms(mocks).map(([name]) => `${name} ${PROBE}`);
  const commands = programs.length > 0 ? [...programs, PROBE] : [];
  const routes = listMockedOrigins(mocks).map((origin) => `GET ${origin}/${PROBE}`);
  return {
    servers: mocks.servers,
    tools: mapValues(mocks.tools, (tool) => ({ ...tool, responses: [] })),
    commands: Object.fromEntries(commands.map((key) => [key, [{ text: ANSWERS.command }]])),
    http: Object.fromEntries(routes.map((key) => [key, [{ text: ANSWERS.request }]])),
  };
}

/** `mocks` come from `toProbedMocks`. `listFaults` is given all the text that reached the model. */
export function buildMockProbe(
  mocks: Mocks = NO_MOCKS,
  inputs: Inputs,
): { commands: string[]; listFaults(shown: string): string[] } {
  const programs = listMockedPrograms(mocks).map(([name]) => name);
  const [origin] = listMockedOrigins(mocks);
  const url = `${origin?.replace("*", PROBE)}/${PROBE}`;
  const script = `fetch(${JSON.stringify(url)}).then((response) => response.text()).then(console.log)`;

  const isOffered = (server: string, shown: string): boolean =>
    listServerTools(mocks, server, inputs).some(({ name }) => isToolOffered(server, name, shown));
  const next = 'Check that the arm\'s "env" and "settings", and those of the workspace, do not prevent it.';
  return {
    commands: [
      ...programs.map((name) => `command -v ${name}`),
      ...(programs.length > 0 ? [PROBE] : []),
      ...(origin ? [`${shellQuote(process.execPath)} -e ${shellQuote(script)}`] : []),
    ],
    listFaults: (shown) =>
      [
        ...listMockedServers(mocks).map(
          (name) => !isOffered(name, shown) && `no mocked tool of "${name}" is offered to the model.`,
        ),
        ...programs.map(
          (name) =>
            !shown.includes(`${STUBS_FOLDER}/${name}`) && `the mock of "${name}" is not first on the agent's PATH.`,
        ),
        programs.length > 0 &&
          !shown.includes(ANSWERS.command) &&
          "a mocked command gets no answer in the agent's shell.",
        origin &&
          !shown.includes(ANSWERS.request) &&
          `a request from the agent's shell does not reach the mock of ${origin}.`,
      ].flatMap((fault) => (fault ? `${fault} ${next}` : [])),
  };
}

/** Whether the model was shown a server's tool. Each host joins the two names with its own punctuation. */
export function isToolOffered(server: string, tool: string, shown: string): boolean {
  const words = `${server}_${tool}`.split(/[^A-Za-z0-9]+/);
  return new RegExp(words.join("[^A-Za-z0-9]+")).test(shown);
}
