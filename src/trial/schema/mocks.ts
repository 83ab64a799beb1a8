// The schema of `mocks`: canned answers to MCP tools, commands and HTTP requests.
import { z } from "zod";
import { requestRules } from "../../checks/calls/request-pattern.ts";
import { jsonSchema, mcpServer, path, words } from "../../util/schema-values.ts";

const error = z.string().optional().describe("The call fails with this message.");
const json = z.unknown().optional().describe("The answer is this value, as JSON.");
const file = path
  .optional()
  .describe("The answer is this file, which may be binary. Runs cannot read the file itself.");

const toolResponse = z.strictObject({
  when: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("The arguments that the call must have. A value may be `{ matches: REGEX }`."),
  text: z.string().optional().describe("The answer is this text. `{{input.NAME}}` stands for an argument."),
  json,
  file,
  error,
});

const commandResponse = z.strictObject({
  when: z
    .union([words, z.strictObject({ matches: words })])
    .optional()
    .describe("More words that the command must have, or `{ matches: REGEX }` for its arguments."),
  stdout: z.string().optional().describe("The command prints this text to stdout."),
  json,
  file,
  error,
  stderr: z.string().optional().describe("The command prints this text to stderr."),
  exit: z.int().min(0).max(255).optional().describe("The command's exit code. Default: 0, or 1 with `error`."),
  real: z.boolean().optional().describe("Passes the command on to the installed program."),
});

const httpResponse = z.strictObject({
  when: z
    .strictObject(requestRules)
    .optional()
    .describe("The parameters, headers and body that the request must have."),
  text: z
    .string()
    .optional()
    .describe("The answer is this text. `{{query.NAME}}` and `{{body.NAME}}` stand for parts of the request."),
  json,
  file,
  error,
  status: z
    .int()
    .min(200)
    .max(599)
    .optional()
    .describe("The response's status code. Default: 200, or 500 with `error`."),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "must be a header's name"),
      z.string().regex(/^[\t -~]*$/, "must be one line of ASCII"),
    )
    .optional()
    .describe("The response's headers."),
});

/** A text alone is the answer's text. */
const listOf = <T extends z.ZodType>(one: T): z.ZodArray<z.ZodUnion<readonly [z.ZodString, T]>> =>
  z.array(z.union([z.string(), one])).min(1);

const tool = toolResponse.extend({
  description: z.string().optional().describe("The description of the tool that the model sees."),
  input: jsonSchema.optional().describe("The JSON Schema of the tool's arguments, inline or by path."),
  responses: listOf(toolResponse).optional().describe("Of these responses, the first whose `when` holds is used."),
  from: z
    .union([path, ...mcpServer.options])
    .optional()
    .describe(
      "Under a server's name, this gives the server's list of tools, from a saved tools/list result or from the real server.",
    ),
});
const command = commandResponse.extend({
  responses: listOf(commandResponse).optional().describe("Of these responses, the first whose `when` holds is used."),
});
const route = httpResponse.extend({
  responses: listOf(httpResponse).optional().describe("Of these responses, the first whose `when` holds is used."),
});

export const mocks = z
  .strictObject({
    tools: z
      .record(words, z.union([z.string(), tool, listOf(toolResponse)]))
      .optional()
      .describe("The mocked MCP tools, each named as server.tool."),
    commands: z
      .record(words, z.union([z.string(), command, listOf(commandResponse)]))
      .optional()
      .describe("The mocked commands, each named by its words, such as `gh pr view`."),
    http: z
      .record(words, z.union([z.string(), route, listOf(httpResponse)]))
      .optional()
      .describe("The mocked requests, each named like `GET https://api.example.com/orders/*`."),
  })
  .meta({ id: "mocks", description: "Canned answers to MCP tools, commands and HTTP requests." });

export type MocksInput = z.infer<typeof mocks>;
export type ToolInput = z.infer<typeof tool>;
/** Any kind of response, as it is written. */
export type ResponseInput = Omit<
  z.infer<typeof toolResponse> & z.infer<typeof commandResponse> & z.infer<typeof httpResponse>,
  "when"
> & { when?: string | Record<string, unknown> };
