import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder that goes when the test ends. `files` maps a path to its content, or to "-> target" for a link. */
export function folder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "folder-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    const file = join(root, path);
    mkdirSync(dirname(file), { recursive: true });
    if (String(content).startsWith("-> ")) symlinkSync(content.slice(3), file);
    else writeFileSync(file, content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
  return root;
}
