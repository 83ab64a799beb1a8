// The commit that a change is measured from, fetched if the checkout is too shallow to have it.
import { readFileSync } from "node:fs";
import { InputError } from "../index.ts";
import { fields, parseJson, text } from "../model/json.ts";
import { commitOf, GitError, git, LIKE_A_COMMIT, unlessGitFails } from "../snapshot/git.ts";

/** The last is git's own number for all of a history. */
const DEPTHS = [50, 1000, 2 ** 31 - 1];

export function mergeBase(root: string, given: string | undefined): string {
  const { GITHUB_EVENT_PATH: path } = process.env;
  const event = fields(path && parseJson(readFileSync(path, "utf8")));
  const request = fields(event.pull_request);
  const read = (...args: string[]): string => git(root, args).toString().trim();
  const known = (ref: string): string | null => unlessGitFails(() => commitOf(root, ref));
  const isShallow = (): boolean => read("rev-parse", "--is-shallow-repository") === "true";
  const fetch = (ref: string, depth: number): string => {
    read("fetch", "--quiet", "--no-tags", ...(isShallow() ? [`--depth=${depth}`] : []), "--", "origin", ref);
    return commitOf(root, "FETCH_HEAD");
  };

  // Commits, not branch names: a branch moves, and its name is anyone's text. A new branch's `before` is all zeros.
  const [commit] = [fields(request.base).sha, fields(event.merge_group).base_sha, event.before]
    .map(text)
    .filter((one) => LIKE_A_COMMIT.test(one) && /[^0]/.test(one));
  const ref = given ?? commit ?? (path && "HEAD");
  const place = 'The input "base"';
  if (!ref) throw new InputError({ place, message: "is needed outside GitHub. Name a branch, tag or commit." });
  try {
    // A pull request is checked out merged into its base. Even a shallow commit names its parents.
    const [headers = ""] = read("cat-file", "commit", "HEAD").split("\n\n");
    const [first, second] = [...headers.matchAll(/^parent (\w+)$/gm)].map(([, id]) => id);
    if (!given && first && second && second === fields(request.head).sha) return known(first) ?? fetch(first, 1);

    const head = commitOf(root, "HEAD");
    const local = known(`refs/remotes/origin/${ref}`) ?? (given || commit ? known(ref) : null);
    const base = local ?? fetch(ref, 1);
    const shared = (): string | null => unlessGitFails(() => read("merge-base", head, base));
    for (const depth of DEPTHS) if (!shared() && isShallow()) for (const one of [head, base]) fetch(one, depth);
    const found = shared();
    if (!found) throw new GitError("it shares no history with this checkout");
    return found;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const next = "Check the name, or give actions/checkout `fetch-depth: 0`.";
    throw new InputError({ place: `The base ${ref}`, message: `${error.message}\n${next}` });
  }
}
