import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { BlockedError } from "../model/errors.ts";
import { PACKAGE, shipped } from "../model/shipped.ts";

export interface Peers {
  bullmq: typeof import("bullmq");
  ioredis: typeof import("ioredis");
}

/** The optional peers, from beside this package or from npm's global folder. */
export function loadPeers(): Peers {
  const require = createRequire(import.meta.url);
  // A linked install is really somewhere else, but its command is still in PREFIX/bin.
  const global = [process.argv[1] ?? process.execPath, process.execPath].map((path) => join(dirname(path), "../lib"));
  const paths = [shipped("."), ...global];
  const load = <T>(name: string): T => require(resolved(name));
  const resolved = (name: string): string => {
    try {
      return require.resolve(name, { paths });
    } catch {
      const wanted = Object.entries(PACKAGE.peerDependencies).map((peer) => peer.join("@"));
      throw new BlockedError(
        `A queue needs ${name}, which is not installed. Run: npm install -g ${wanted.join(" ").replaceAll("^", "")}\nIf skilltrial is a project's dependency, leave out -g.`,
      );
    }
  };
  return { ioredis: load("ioredis"), bullmq: load("bullmq") };
}
