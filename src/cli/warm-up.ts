// Two things that only a program of its own may do to Node, so the API does neither.
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";

/** These load hundreds of modules, and may hold a trial of any size. */
const HEAVY = ["check", "plan", "run", "report"];

export function warmUp(command: string): void {
  if (!HEAVY.includes(command)) return;
  // `require` loads them in three quarters of the time, and the command's own `import()` then finds them loaded.
  createRequire(import.meta.url)(`./${command}.js`);
  // Left alone, V8 lets the heap grow to four times what is in use before it collects.
  setFlagsFromString("--heap-growing-percent=20");
}
