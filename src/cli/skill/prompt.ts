import { skillPrompt } from "../../library/ambient.ts";
import { answer, json, say } from "../output.ts";
import { type LibraryFlags, locationIn } from "./flags.ts";

interface Flags extends LibraryFlags {
  runDir: string;
  var?: Record<string, string>;
}

export function prompt(flags: Flags): void {
  const library = locationIn(flags);
  const { notes, ...result } = skillPrompt({ library, role: flags.role, runDir: flags.runDir, vars: flags.var });
  for (const note of notes) say(note);
  if (result.skills.length === 0) say("There is no ambient skill to print. One has `metadata: { mode: ambient }`.");
  answer(flags.json ? json(result) : result.prompt && `${result.prompt}\n`);
}
