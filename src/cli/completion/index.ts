import type { Command } from "commander";
import { answer, json } from "../output.ts";
import { bashScript } from "./bash.ts";
import { fishScript } from "./fish.ts";
import { nodesOf } from "./tree.ts";
import { zshScript } from "./zsh.ts";

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export function completion(root: Command, shell: keyof typeof SCRIPTS, flags: { json?: boolean }): void {
  const script = SCRIPTS[shell](nodesOf(root));
  answer(flags.json ? json({ shell, script }) : script);
}
