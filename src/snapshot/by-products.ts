import { fileAt, type Tree } from "./tree.ts";

/** What tools leave behind when they are merely run. */
const CACHES = new Set([
  ".git",
  ".DS_Store",
  ".cache",
  ".coverage",
  ".eslintcache",
  ".gradle",
  ".hypothesis",
  ".mypy_cache",
  ".next",
  ".nox",
  ".nyc_output",
  ".parcel-cache",
  ".pytest_cache",
  ".ruff_cache",
  ".tox",
  ".turbo",
  ".venv",
  "__pycache__",
  "node_modules",
]);
const CACHE_ENDINGS = /\.(pyc|pyo|tsbuildinfo|egg-info)$/;

/** These may be someone's work, so they are by-products only where the workspace's own .gitignore says so. */
const BUILD_OUTPUT = new Set(["bin", "build", "coverage", "dist", "htmlcov", "obj", "out", "target", "tmp", "venv"]);
const BUILD_ENDINGS = new Set(["*.class", "*.log", "*.o"]);

/**
 * Whether a file or folder of this name is a by-product in a workspace that began as `tree`. It is settled before the
 * run, so the agent cannot hide an edit by ignoring it. Other ignored files, such as `.env`, are edits.
 */
export function byProducts(tree: Tree): (name: string) => boolean {
  const ignored = (fileAt(tree, ".gitignore")?.read().toString() ?? "")
    .split("\n")
    .map((line) => line.trim().replace(/^(\*\*)?\/|\/\*{0,2}$/g, ""));
  const folders = new Set(ignored.filter((line) => BUILD_OUTPUT.has(line)));
  const endings = ignored.filter((line) => BUILD_ENDINGS.has(line)).map((line) => line.slice(1));
  return (name) =>
    CACHES.has(name) || CACHE_ENDINGS.test(name) || folders.has(name) || endings.some((end) => name.endsWith(end));
}
