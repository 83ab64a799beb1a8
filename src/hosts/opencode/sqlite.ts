// Reads OpenCode's SQLite database without changing it. Node 20 has no SQLite, so this uses a WebAssembly build.
import { chmodSync, constants, copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Database } from "node-sqlite3-wasm";
import type { Fields } from "../../util/json.ts";
import { loadOnDemand } from "../../util/on-demand.ts";

const sqlite = loadOnDemand<typeof import("node-sqlite3-wasm")>("node-sqlite3-wasm");

export const isDatabase = (head: Buffer): boolean => head.toString("latin1", 0, 16) === "SQLite format 3\0";

/**
 * Opens a private copy of a database and of its write-ahead log, which holds the newest rows. SQLite must not open the
 * original, since it writes locks beside a database even to read it. The caller closes the copy.
 */
export function openCopy(path: string): Database {
  const folder = mkdtempSync(join(tmpdir(), "skilltrial-opencode-"));
  const copy = join(folder, "copy.db");
  let database: Database | undefined;
  try {
    for (const suffix of existsSync(`${path}-wal`) ? ["", "-wal"] : [""]) {
      copyFileSync(path + suffix, copy + suffix, constants.COPYFILE_FICLONE);
      // The original may be read-only, and SQLite opens a log for writing.
      chmodSync(copy + suffix, 0o600);
    }
    database = new (sqlite().Database)(copy, { readOnly: true });
    // This build has no shared memory, so it can read a log only under an exclusive lock.
    database.exec("PRAGMA locking_mode = EXCLUSIVE");
    // With this setting, SQLite reads a truncated file as far as it goes, instead of refusing all of it.
    database.exec("PRAGMA writable_schema = ON");
    // The first query opens the log, which must happen before the files are deleted.
    database.exec("SELECT 1 FROM sqlite_schema");
    return database;
  } catch (error) {
    database?.close();
    throw error;
  } finally {
    // The copy holds the user's logins. Open files stay readable once deleted, and then a kill leaves nothing behind.
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Yields the rows of a query one at a time, since a database may be larger than memory. */
export function* selectRows(database: Database, query: string): Iterable<Fields> {
  const statement = database.prepare(query);
  try {
    yield* statement.iterate();
  } finally {
    statement.finalize();
  }
}
