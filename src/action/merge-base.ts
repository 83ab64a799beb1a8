// Finds the commit that a change is compared with, and fetches it if the checkout is too shallow to have it.
import { readFileSync } from "node:fs";
import { InputError } from "../index.ts";
import { GitError, git, LIKE_A_COMMIT, resolveCommit, unlessGitFails } from "../snapshot/git.ts";
import { fields, parseJson, text } from "../util/json.ts";

/** The depths are tried in turn. The last is git's own number for a whole history. */
const FETCH_DEPTHS = [50, 1000, 2 ** 31 - 1];

export function findMergeBase(root: string, given: string | undefined): string {
  const { GITHUB_EVENT_PATH: path } = process.env;
  const event = fields(path && parseJson(readFileSync(path, "utf8")));
  const request = fields(event.pull_request);
  const runGit = (...args: string[]): string => git(root, args).toString().trim();
  const findCommit = (ref: string): string | null => unlessGitFails(() => resolveCommit(root, ref));
  const isShallow = (): boolean => runGit("rev-parse", "--is-shallow-repository") === "true";
  const fetch = (ref: string, depth: number): string => {
    runGit("fetch", "--quiet", "--no-tags", ...(isShallow() ? [`--depth=${depth}`] : []), "--", "origin", ref);
    return resolveCommit(root, "FETCH_HEAD");
  };

  // Only commit ids are taken from the event, since a branch moves and anyone can choose its name. The `before` of a
  // new branch is all zeros.
  const [commit] = [fields(request.base).sha, fields(event.merge_group).base_sha, event.before]
    .map(text)
    .filter((one) => LIKE_A_COMMIT.test(one) && /[^0]/.test(one));
  const ref = given ?? commit ?? (path && "HEAD");
  const place = 'The input "base"';
  if (!ref) throw new InputError({ place, message: "is needed outside GitHub. Name a branch, tag or commit." });
  try {
    // A pull request is checked out as a merge commit, whose first parent is the base. A shallow commit names it too.
    const [headers = ""] = runGit("cat-file", "commit", "HEAD").split("\n\n");
    const [first, second] = [...headers.matchAll(/^parent (\w+)$/gm)].map(([, id]) => id);
    if (!given && first && second && second === fields(request.head).sha) return findCommit(first) ?? fetch(first, 1);

    const head = resolveCommit(root, "HEAD");
    const local = findCommit(`refs/remotes/origin/${ref}`) ?? (given || commit ? findCommit(ref) : null);
    const base = local ?? fetch(ref, 1);
    const findAncestor = (): string | null => unlessGitFails(() => runGit("merge-base", head, base));
    for (const depth of FETCH_DEPTHS)
      if (!findAncestor() && isShallow()) for (const one of [head, base]) fetch(one, depth);
    const found = findAncestor();
    if (!found) throw new GitError("it shares no history with this checkout");
    return found;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const next = "Check the name, or give actions/checkout `fetch-depth: 0`.";
    throw new InputError({ place: `The base ${ref}`, message: `${error.message}\n${next}` });
  }
}
