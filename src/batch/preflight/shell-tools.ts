// Verifies that the agent's shell can do what nearly every task needs, and what a sandbox can break unnoticed.
import { randomUUID } from "node:crypto";
import type { Job } from "../../model/job.ts";
import { clip } from "../../util/text.ts";

interface ShellTest {
  name: string;
  /** The program that is tested, if it is not the shell itself. */
  program?: string;
  command: string;
}

/** These have no command substitution, which some hosts refuse. */
const TESTS: readonly ShellTest[] = [
  { name: "a here-document", command: 'read -r line <<EOF && test "$line" = text\ntext\nEOF\n' },
  {
    name: "`mktemp -d`",
    program: "mktemp",
    command: 'mktemp -d | ( while read -r made; do test -d "$made" && rmdir "$made" && exit 0; done; exit 1 );',
  },
  { name: "`git status`", program: "git", command: "git status --short >/dev/null;" },
];

const NEXT_STEP =
  'If that names a path, open it under "sandbox" in the trial. If it names a variable or a program, check the arm\'s "env".';

interface ToolProbe {
  /** This needs a call of its own, since the workspace's settings may rightly refuse it, which is no fault. */
  command: string;
  /** Says what failed, given all the text that reached the model. */
  listFaults(shown: string): string[];
}

export function buildToolProbe({ stubs, env }: Pick<Job, "stubs" | "env">): ToolProbe {
  const marker = randomUUID().slice(0, 8);
  // An arm may replace a program, or leave it off its own PATH, on purpose.
  const tests = TESTS.filter(({ program }) => !program || !(program in stubs));
  const commands = tests.map(({ program, command }, index) => {
    const guard = program && env.PATH !== undefined ? `! command -v ${program} >/dev/null || ` : "";
    // Each marker is written in two halves, so that it is whole only in the shell's output.
    return `echo ${marker}''-${index}-began; { ${guard}${command} } 2>&1 || echo ${marker}''-${index}-failed`;
  });
  return {
    command: commands.join("; "),
    listFaults: (shown) =>
      tests.flatMap(({ name }, index) => {
        const output = new RegExp(`${marker}-${index}-began(.*?)${marker}-${index}-failed`, "s").exec(shown)?.[1];
        if (output === undefined) return [];
        // A host may show the output as JSON.
        const cause = clip(output.replace(/\\[nr]/g, " "), 300).replace(/\.$/, "") || "it printed nothing";
        return `${name} fails in the agent's shell: ${cause}. ${NEXT_STEP}`;
      }),
  };
}
