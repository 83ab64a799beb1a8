// Holds a conversation with Claude Code, whose question tool is answered in the reply to a request for permission.
import { type Fields, fields } from "../../util/json.ts";
import { type HostChannel, parseQuestions, TurnEnd, type UserChannel } from "../conversation.ts";
import { QUESTION_TOOL } from "./tools.ts";

export const buildUserMessage = (content: unknown): Fields => ({ type: "user", message: { role: "user", content } });

export function converse({ send, ask }: UserChannel): HostChannel {
  const turnEnd = new TurnEnd();
  const decide = async ({ tool_name, input }: Fields): Promise<Fields> => {
    // The agent may enter plan mode by itself, and could never leave it.
    if (tool_name === "ExitPlanMode") return { behavior: "allow", updatedInput: input };
    // A request for any other permission is refused, as it is in a run that has no user to ask.
    if (tool_name !== QUESTION_TOOL) return { behavior: "deny", message: "The user has not allowed this." };
    const questions = parseQuestions(input);
    const reply = await ask(questions);
    const answers = Object.fromEntries(questions.map(({ text }) => [text, reply]));
    return { behavior: "allow", updatedInput: { ...fields(input), answers } };
  };
  return {
    say(message) {
      send(buildUserMessage(message));
      return turnEnd.wait();
    },
    read(line) {
      if (line.type === "result") turnEnd.reach();
      if (line.type === "control_request") {
        void decide(fields(line.request)).then((response) =>
          send({ type: "control_response", response: { subtype: "success", request_id: line.request_id, response } }),
        );
      }
      return String(line.type).startsWith("control_") ? null : line;
    },
  };
}
