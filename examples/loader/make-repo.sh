#!/bin/sh
# Makes ./repo, a git repository of the plugin with two tags. Your own plugin has its history already.
set -eu
cd "$(dirname "$0")"
rm -rf repo
cp -R plugin repo
cd repo
release() {
  git add --all
  git -c user.name=Example -c user.email=example@example.invalid -c commit.gpgsign=false commit --quiet --message "$1"
  git -c tag.gpgsign=false tag "$1"
}
git init --quiet
release v1
skill=skills/writing-skills/SKILL.md
sed 's/^description: .*/description: How to write, split or reword an Agent Skill. Use before creating or editing any SKILL.md./' "../plugin/$skill" >"$skill"
release v2
