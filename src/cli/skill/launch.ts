import { constants } from "node:os";
import { launchHost } from "../../library/launch/index.ts";
import { say } from "../output.ts";
import { type LibraryFlags, locationIn } from "./flags.ts";

interface Flags extends LibraryFlags {
  home?: string;
  var?: Record<string, string>;
}

export async function launch(command: string[], flags: Flags): Promise<void> {
  const { code, signal } = await launchHost({
    library: locationIn(flags),
    role: flags.role,
    command,
    home: flags.home,
    vars: flags.var,
    onNote: (note) => say(`skilltrial: ${note}`),
  });
  process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 0);
  // A shell stops its loop only for a command that died of the signal. Node takes SIGUSR1 for a call to debug.
  if (signal && signal !== "SIGUSR1") process.kill(process.pid, signal);
}
