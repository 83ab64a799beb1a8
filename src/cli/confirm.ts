import { createInterface } from "node:readline/promises";

/** Asks on the terminal before `what` is paid for. */
export async function confirmSpend(what: string, interruption: AbortController): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on("SIGINT", () => interruption.abort());
  try {
    const question = `${what} will use your quota or credit. Go on? [y/N] `;
    return /^y(es)?$/i.test((await terminal.question(question, { signal: interruption.signal })).trim());
  } catch {
    return false;
  } finally {
    terminal.close();
  }
}
