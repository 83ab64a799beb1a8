// Holds a conversation with Grok over ACP, to which it adds a request of its own for the question tool.
import type { Fields } from "../../util/json.ts";
import { type HostChannel, parseQuestions, type UserChannel } from "../conversation.ts";
import { openAcpChannel } from "../json-rpc.ts";
import { takeFlag } from "../role.ts";

export function converse(
  user: UserChannel,
  workspace: string,
  sessionId: string,
  args: readonly string[],
): HostChannel {
  const answerQuestions = async (params: Fields): Promise<Fields> => {
    const questions = parseQuestions(params);
    const reply = await user.ask(questions);
    return { outcome: "accepted", answers: Object.fromEntries(questions.map(({ text }) => [text, [reply]])) };
  };
  return openAcpChannel(user, {
    workspace,
    // `grok agent` ignores --rules, which holds the ambient skills.
    meta: { sessionId, rules: takeFlag(args, ["--rules"]).values[0] },
    serve(method, params) {
      if (method.endsWith("x.ai/ask_user_question")) return answerQuestions(params);
      return method.endsWith("x.ai/exit_plan_mode") ? { outcome: "approved" } : undefined;
    },
  });
}
