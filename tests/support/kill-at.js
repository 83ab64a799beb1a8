// Preloaded into the CLI: it dies by SIGKILL just before its KILL_AT-th change to the file system.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

let left = Number(process.env.KILL_AT);
for (const name of ["mkdirSync", "writeFileSync", "renameSync", "symlinkSync", "unlinkSync", "rmSync"]) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (--left === 0) process.kill(process.pid, "SIGKILL");
    return real(...args);
  };
}
syncBuiltinESMExports();
