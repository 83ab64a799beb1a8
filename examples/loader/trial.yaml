# yaml-language-server: $schema=../../trial.schema.json
#
# A plugin's skill points at the plugin's docs. Does the agent follow it there before its first edit?
# Each arm is the plugin at a git ref. Run ./make-repo.sh first.
#
# The design follows the loader benchmark of toolboxmd/building-agentskills.
skill: writing-skills
workspace: ./workspace
hosts: [claude, codex, opencode, grok]
repeats: 5

arms:
  installed: { plugins: [{ path: ./repo, ref: v1 }] }
  present: { plugins: [{ path: ./repo, ref: v1, install: none }] } # On disk, and unknown to the host.
  reworded: { plugins: [{ path: ./repo, ref: v2 }] }

defaults:
  should_trigger: true
  before: edit
  then_reads: ../../docs/*.md

cases:
  - id: new-skill
    prompt: Add a skill that tells our agents how to close a ticket.
  - id: never-loads
    prompt: Our agents never pick up the greeting instructions. Fix that.
  - id: typo
    prompt: Fix the typo in the README.
    should_trigger: false
