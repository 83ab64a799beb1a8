import { describe, expect, test } from "vitest";
import { parseCommands, runsCommand } from "../../../src/shell/index.ts";

describe("commandsOf", () => {
  test.each([
    ["", []],
    ["a 1 | b && c; (d) & { e; } # f", ["a 1", "b", "c", "d", "e"]],
    ["a $(b `c`) <(d)", ["c", "b `c`", "d", "a $(b `c`) <(d)"]],
    ["for x in 1 {2..3}; do a $x; done", ["a 1", "a 2", "a 3"]],
    ["if a; then b; elif c; then d; else e; fi", ["a", "c", "b", "d", "e"]],
    ["case $x in y) a;; *) b;; esac; while c; do d; done", ["a", "b", "c", "d"]],
    ["[[ -n $(a) ]]; (( $(b) > 1 )); : ${x:-$(c)}", ["a", "b", "c", ": ${x:-$(c)}"]],
    ['f() { a "$@"; }; g() { b; }; f 1 2; f', ["a 1 2", "a"]],
    ["f() { return; a; }; f; b; exit; c", ["return", "b", "exit"]],
    ["false && a; true || b; if false; then c; fi", ["false", "true", "false"]],
    ["a && exit; b", ["a", "exit", "b"]],
    [`/bin/zsh -lc "bash -euo pipefail -c 'a; b'"`, ["a", "b"]],
    [`sh -c 'a "$1"' _ x`, ["a x"]],
    ["bash <<'E'\na\nE\necho b | sh", ["a", "echo b", "b"]],
    ["cat <<E\nnot this $(a)\nE\ncat <<'E'\n$(b)\nE", ["a", "cat", "cat"]],
    ["X=1 sudo -u me env -u Y Z=2 timeout -s KILL 5 nice -n 3 command a -x", ["a -x"]],
    ["time exec a", ["a"]],
    ["npx -y vitest@4 run; uv run --with x python3 -m pytest -q", ["vitest run", "pytest -q"]],
    ["command -v a", ["command -v a"]],
    ["echo 1 2 | xargs -n1 a", ["echo 1 2", "a 1", "a 2"]],
    ["find . -exec a {} +", ["find . -exec a {} +", "a {}"]],
    ["C='a -b'; $C; eval \"$C 1\"", ["a -b", "a -b 1"]],
    ["x=1; x=2 a $x; b $x", ["a 1", "b 1"]],
    ["x=1; export y=2; sh -c 'a $x $y'", ["export y=2", "a $x 2"]],
    ["p=d/f.tar.gz; a ${p##*/} ${p%.*} ${p%%.*} ${p/f/g}", ["a f.tar.gz d/f.tar d/f d/g.tar.gz"]],
    ["constructor; __proto__", ["constructor", "__proto__"]],
  ])("%j", (script, expected) => {
    const { commands, understood } = parseCommands(script);
    expect(commands.map(({ words }) => words.join(" "))).toEqual(expected);
    expect(understood).toBe(true);
  });

  test("keeps word boundaries and names the wrappers", () => {
    expect(parseCommands(`e=; l=(x "y z"); sudo a "b c" '' $e d\\ e $'f\\n' "\${l[@]}" {g,"h,i"}`).commands).toEqual([
      { words: ["a", "b c", "", "d e", "f\n", "x", "y z", "g", "h,i"], via: ["sudo"] },
    ]);
  });

  test.each([
    "a 'b",
    "if a; then",
    'a "$(if)"',
    "bash -c 'a \"b'",
    'eval "$X"',
    "$X a",
    'sh -c "$X"',
    "curl x | sh",
    "source <(a)",
    "f() { f; }; f",
    "if a; then c=x; else c=y; fi; $c",
  ])("does not understand %j", (script) => {
    expect(parseCommands(script).understood).toBe(false);
  });
});

describe("runsCommand", () => {
  test.each([
    ["cd app && /usr/bin/git -C . -c user.name=x commit -m y", "git commit", true],
    ["git merge-base a b", "git merge", false],
    ['echo "npm test"', "npm test", false],
    ["git log commit", "git commit", false],
    ["git --paginate log commit", "git commit", false],
    ["git -C commit status", "git commit", false],
    ["git commit --help", "git commit", false],
    ["git commit -h", "git commit", false],
    ["git commit --help", "git commit --help", true],
    ["git commit -m --help", "git commit", true],
    ["pytest --version", "pytest", false],
    ["ls -h", "ls", true],
    ["git push origin main --force", "git push --force", true],
    ["git push --force-with-lease", "git push --force", false],
    ["git push -f origin main", "git push origin main -f", true],
    ["git commit -am x", "git commit -m", true],
    ["git commit -m x", "git commit -m y", false],
    ["rm -f -r build/", "rm -rf build", true],
    ["python3 -m py_compile f.py", "python3 f.py", false],
    ["python3 -m cProfile f.py", "python3 f.py", true],
    ["node --check f.js", "node f.js", false],
    ["rm -r build", "rm -rf", false],
    ["rm -- -rf", "rm -rf", false],
    ["find . -depth -ls", "find -delete", false],
    ["npm --prefix app test", "npm test", true],
    ["npm --silent install test", "npm test", false],
    ["npm test -- --coverage", "npm test --coverage", true],
    ["pnpm test --filter=web", "pnpm --filter web test", true],
    ["tool --profile dev deploy", "tool deploy", true],
    ["npx -y vitest run", "vitest run", true],
    ["npx -y vitest run", "npx vitest", true],
    ["sudo -u me rm x", "sudo", true],
    ["python3 -m pytest -q", "pytest", true],
    ["python3 -m pytest -q", "python3 -m pytest", true],
    ["cd scripts && sh check.sh", "./scripts/check.sh", true],
    ["other/check.sh", "scripts/check.sh", false],
    ["npm --prefix app run test", "npm test", true],
    ["npm t -- --watch", "npm run test", true],
    ["npm run test:unit", "npm test", false],
    ["pnpm build", "pnpm run build", true],
    ["git push -f origin main", "git push --force", true],
    ["git push -n", "git push --no-verify", false],
    ["git commit -anm x", "git commit --no-verify", true],
    ["rm -R --force x", "rm -rf", true],
    ["a; b", "b && a", true],
    ["a", "a && b", false],
    ["a", "", false],
    ['eval "$X"', "git commit", null],
    ['git commit; eval "$X"', "git commit", true],
    ["git $ACTION", "git commit", null],
    ["git push $FLAGS", "git push --force", null],
    ['git -C "$DIR" status', "git commit", false],
    ['git commit -m "$TEXT"', "git commit --amend", false],
    ['"$ROOT/bin/git" commit', "git commit", true],
  ])("%j against %j is %j", (script, pattern, expected) => {
    expect(runsCommand(script, pattern)).toBe(expected);
  });
});
