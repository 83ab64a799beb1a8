import { expect, test } from "vitest";
import { findEffects } from "../../../src/shell/index.ts";

test.each([
  ["cat a - b < c", ["a", "c", "b"]],
  ["head -n 5 a; tail -n +2 b; nl -ba c | sed -n 1,9p", ["a", "b", "c"]],
  ["cd x; (cd y; cat a); cat ../b; cd - ; cat c", ["x/y/a", "b", "c"]],
  ["pushd /x; cat a; popd; cat b", ["/x/a", "b"]],
  ["cd x || exit 1; cat a", ["x/a"]],
  ['cat ~/a "$HOME/b" "$(pwd)/c" d/*.md', ["~/a", "~/b", "c", "d/*.md"]],
  ['show() { local f=$1; cat "$f.md"; }; f=z; show a; cat $f', ["a.md", "z"]],
  ["printf '%s\\n' a b | xargs -I% cat d/%", ["d/a", "d/b"]],
  ["grep -A 2 -e x a; rg -g '*.md' x b.md; awk -F, 'NR<9' c; jq --arg k v . d", ["a", "b.md", "c", "d"]],
  ['echo "$(cat a)"; x=$(<b); echo "$x"; y=$(cat c)', ["a", "b"]],
  ['while read -r line; do echo "$line"; done < a', ["a"]],
  ["diff <(sort a) b; cat c >&2", ["a", "b", "c"]],
  ["git -C r show HEAD:a.md; git diff --stat b.md", ["r/a.md"]],
  ["cat a | wc -l; cat b >/dev/null; { cat c; } | sha256sum; sh -c 'cat d' &>/dev/null", []],
  ["grep -q x a; grep -c x b; rg -l x .; awk 'END { print NR }' c; ls d; stat e", []],
  ["exec >/dev/null; cat a", []],
  ["cat $X | wc -l; mkdir -p d; echo 'cat a > b'", []],
])("%j reads %j", (script, reads) => {
  expect(findEffects(script)).toEqual({ reads, writes: [], understood: true });
});

test.each([
  ["a > b 2>> c &> d 2>&1; > e", ["b", "c", "d", "e"]],
  ["cat > a <<E\nrm b\nE", ["a"]],
  ["echo x | tee -a a b /dev/stderr", ["a", "b"]],
  ["sed -i.bak -e s/x/y/ a; sed -Ei s/x/y/ b; sed -i '' s/x/y/ c; perl -pi -e s/x/y/ d", ["a", "b", "c", "d"]],
  ["cp a b; cp c d e; cp -t f g; cp x/h .", ["b", "e/c", "e/d", "f/g", "h"]],
  ["mv a b/; ln -s c d; rm -rf -- -e; touch -d now f", ["a", "b/a", "d", "-e", "f"]],
  ["chmod -x a; chmod -R u+w b; chown me c", ["a", "b", "c"]],
  ["npx prettier --write a; prettier --check b; black c; black --check d", ["a", "c"]],
  ["git restore a; git restore --staged b; git checkout HEAD -- c; git mv d e; git commit", ["a", "c", "d", "e"]],
  ["sort -o a b; dd if=c of=d; curl -sSo e url; tar czf f g", ["a", "d", "e", "f"]],
  ["apply_patch <<'E'\n*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** End Patch\nE", ["a", "b"]],
  ["git apply <<'E'\n--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+x\nE", ["a"]],
])("%j writes %j", (script, writes) => {
  expect(findEffects(script)).toEqual({ reads: [], writes, understood: true });
});

test.each([
  "cat $X",
  "echo > $X",
  'cd "$X"; cat ../a',
  "if t; then cd x; fi; cat a",
  "i=1; ((i++)); cat $i",
  "ls | xargs rm",
  "grep -r x src",
  "python3 -c 'print(1)'",
  "git reset --hard",
])("%j names no file, and says that its account is short", (script) => {
  expect(findEffects(script)).toEqual({ reads: [], writes: [], understood: false });
});

test("resolves against the working folder", () => {
  expect(findEffects("cat a /b | tee ../c", "/w/x")).toEqual({
    reads: ["/w/x/a", "/b"],
    writes: ["/w/c"],
    understood: true,
  });
});
