import { expect } from "vitest";
import { provider } from "./provider.js";

/** A provider whose model has the agent run `ask.sh`, and so find out what it can do. */
export async function inquiry() {
  const model = await provider(() => [[{ shell: "sh ask.sh" }]]);
  return {
    ...model,
    /** Runs the trial. In each run the `can` commands must succeed and the `cannot` commands fail. */
    async expectThat(project, { can = [], cannot = [] }, flags, options) {
      const commands = [...can, ...cannot];
      const lines = commands.map((command, n) => `(${command}) >/dev/null 2>&1 && echo @${n}=can || echo @${n}=cannot`);
      project.write({ "workspace/ask.sh": `${lines.join("\n")}\n` });
      const result = await project.run(0, flags, options);
      const answers = model.requests.filter(({ turn }) => turn === 1);
      expect(answers).toHaveLength(project.records().length);
      for (const { text } of answers) {
        const told = (word) => commands.filter((_, n) => new RegExp(`@${n}=${word}\\b`).test(text));
        expect({ can: told("can"), cannot: told("cannot") }).toEqual({ can, cannot });
      }
      return result;
    },
  };
}
