import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { folder } from "../support/folders.js";
import { git } from "../support/git.js";
import { reference } from "./data.js";

const source = (...parts) => reference("data", "skill-faults", ...parts);

/** Each case with its `id`, which is its folder's name. */
export const CASES = Object.entries(JSON.parse(readFileSync(source("expected.json"), "utf8")).cases).map(
  ([id, facts]) => ({ id, ...facts }),
);

/** The rule that names each fault's cause. */
export const CAUSES = {
  "agents-dir-only": "unread-folder",
  "argument-hint-list": "field-type",
  "builtin-name-clash-creator": "built-in-name",
  "category-folder": "category-folder",
  "claude-dir-only": "unread-folder",
  "colon-in-description": "invalid-yaml",
  "comment-before-frontmatter": "text-before-frontmatter",
  "crowded-listing": "listing-budget",
  "description-1200": "long-description",
  "description-2000": "long-description",
  "disable-model-invocation": "not-hidden",
  "dollar-digit-in-body": "placeholder",
  "flat-markdown-file": "lone-file",
  "hash-in-description": "yaml-comment",
  "installer-drops-files": "missing-reference",
  "installer-root-skill-hides-others": "root-skill",
  "installer-same-name-overwrites": "name-taken",
  "installer-shared-file-outside": "missing-reference",
  "installer-source-is-destination": "unread-folder",
  "lowercase-filename": "file-name",
  "missing-description": "missing-description",
  "missing-name": "missing-name",
  "missing-reference-file": "missing-reference",
  "no-frontmatter": "no-frontmatter",
  "paths-frontmatter": "paths-gate",
  "plugin-author-string": "plugin-author",
  "plugin-root-skill-file": "plugin-layout",
  "plugin-singular-skill-dir": "plugin-layout",
  "plugin-skills-path-no-dot": "plugin-skills-path",
  "plugin-symlinked-skills": "plugin-link",
  "plugin-version-not-bumped": "plugin-version",
  "relative-link-under-linked-root": "dangling-link",
  "skill-inside-skill": "nested-skill",
  "stale-copy-in-claude-dir": "duplicate-name",
  "two-folders-same-name": "duplicate-name",
  "untrusted-project": "untrusted-project",
  "user-and-project-same-name": "duplicate-name",
  "utf8-bom": "byte-order-mark",
};

/**
 * Lays a case out in a folder that goes when the test ends. `path` is what to check; where it is null, the case is
 * what is installed in `home` and `project`. `origin` is what an installer case was installed from.
 */
export function layOut({ id, layout }) {
  const root = folder();
  const [home, project] = [join(root, "home"), join(root, "project")];
  mkdirSync(home);
  git(root, "init", "-q", project);
  const laid = { root, home, project, path: null, origin: null };
  if (id !== "untrusted-project") trust(laid);
  if (layout === "home") {
    copy(source(id), root);
    return laid;
  }
  const path = join(root, id);
  if (id === "crowded-listing") return { ...laid, path: crowd(join(root, "crowd"), id) };
  copy(source(id), path);
  if (id === "plugin-version-not-bumped") editAfterInstall(path, home, id);
  if (layout !== "installer") return { ...laid, path };
  INSTALLS[id](path, laid);
  return { ...laid, origin: path };
}

/** The one of `skills` that a case is about. Each needs `name`, `path` and the author's `description`. */
export function subjectOf({ id, skill, intendedDescription }, skills) {
  const named = skills.filter(({ name, path }) => name === skill || path.endsWith(`/${id}`));
  return named.find(({ description }) => description === intendedDescription) ?? named[0];
}

/** The statuses that follow from what a host's first request held. Null if the host was not run. */
export function expectedStatuses({ id, hosts, intendedDescription }, host) {
  if (!hosts[host]) return null;
  const { inPrompt, promptDescription, verdict } = hosts[host];
  if (verdict === "varies") return ["ok", "shadowed"];
  if (!inPrompt) return ["absent"];
  if (!promptDescription) return ["name-only"];
  // The installer has deleted the intended skill, so the one that is left is all there is to judge.
  const written =
    id === "installer-same-name-overwrites" ? intendedDescription.replace("MINE", "THEIRS") : intendedDescription;
  const [shown, meant] = [letters(promptDescription), letters(written)];
  if (shown === meant) return ["ok"];
  if (verdict === "wrong-copy") return ["shadowed"];
  return [meant.startsWith(shown) ? "cut" : "replaced"];
}

/** A host's own spacing and labels aside. */
const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");

function write(path, content, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

/** The data keeps a link as a file that holds its target. */
function copy(from, to, omit = []) {
  for (const name of readdirSync(from).filter((entry) => !omit.includes(entry))) {
    const stats = statSync(join(from, name));
    const bytes = stats.isFile() ? readFileSync(join(from, name)) : null;
    if (!bytes) copy(join(from, name), join(to, name), omit);
    else if (/^\.\.\/[\w./-]+$/.test(bytes.toString())) link(bytes.toString(), join(to, name));
    else write(join(to, name), bytes, stats.mode | 0o200);
  }
}

function trust({ home, project }) {
  write(join(home, ".gemini/trustedFolders.json"), JSON.stringify({ [project]: "TRUST_FOLDER" }));
  write(join(home, ".pi/agent/trust.json"), JSON.stringify({ [project]: true }));
  write(
    join(home, ".grok/trusted_folders.toml"),
    `[folders.${JSON.stringify(project)}]\ntrusted = true\ndecided_at = 1\n`,
  );
}

/** The skill sorts last among 150 sound ones of about 300 characters. */
function crowd(repository, id) {
  for (let index = 0; index < 150; index++) {
    const name = `a-neighbour-${String(index).padStart(3, "0")}`;
    const description = `Files the papers of office ${index}.${" It also keeps the drawers tidy.".repeat(8)} Use when filing.`;
    write(
      join(repository, "skills", name, "SKILL.md"),
      `---\nname: ${name}\ndescription: ${description}\n---\n\nFile them.\n`,
    );
  }
  copy(source(id), join(repository, "skills", id));
  return repository;
}

/** The first commit is in Claude Code's cache. The second changes the skill, and not the version. */
function editAfterInstall(repository, home, id) {
  copy(repository, join(home, ".claude/plugins/cache", `${id}-market`, id, "1.0.0"));
  git(repository, "init", "-q");
  git(repository, "add", ".");
  git(repository, "commit", "-qm", "Release");
  const file = join(repository, "skills/sort-emus/SKILL.md");
  writeFileSync(file, readFileSync(file, "utf8").replace("description: ", "description: EDITED. "));
  git(repository, "commit", "-qam", "Edit");
}

/** What `skills add` 1.5.18 leaves, for several agents. */
function add(from, base, name, { linked = true } = {}) {
  copy(from, join(base, ".agents/skills", name), ["metadata.json", "__pycache__"]);
  const path = join(base, ".claude/skills", name);
  if (linked && !existsSync(path)) link(`../../.agents/skills/${name}`, path);
}

const INSTALLS = {
  "installer-drops-files": (from, { home }) => add(join(from, "skills/sort-gems"), home, "sort-gems"),
  "installer-root-skill-hides-others": (from, { home }) => add(from, home, "sort-index"),
  "installer-shared-file-outside": (from, { home }) => add(join(from, "skills/sort-ores"), home, "sort-ores"),
  "installer-same-name-overwrites": (from, { home }) => add(join(from, "theirs/skills/sort-clays"), home, "sort-clays"),
  "installer-source-is-destination": (from, { project }) =>
    add(join(from, ".agents/skills/sort-sands"), project, "sort-sands", { linked: false }),
  "installer-no-claude-link": (from, { project }) => add(join(from, "skills/sort-tiles"), project, "sort-tiles"),
};
