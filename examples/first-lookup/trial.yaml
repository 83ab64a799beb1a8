# yaml-language-server: $schema=../../trial.schema.json
#
# Every arm has a code search server. What makes the agent ask it first: a skill, a hook, or both?
# See `skilltrial report --by repeat` afterwards.
#
# The design follows the first-lookup check of semlith/semlith.
workspace: ./workspace
hosts: [claude, codex]
repeats: 3
seed: 240

every_arm:
  mcp:
    index: { command: node, args: [./server/search.mjs] }

arms:
  none: {}
  skill: { skills: [./code-search] }
  hook: { hooks: ./hooks/hooks.json }
  both: { skills: [./code-search], hooks: ./hooks/hooks.json }

cases: { from: ./questions.jsonl, map: { prompt: question } }
sample: { size: 3, by: shape }

defaults:
  checks:
    - first_lookup: { is: search_code }

  # Played only by --rehearse, and made up: this agent reaches for grep unless it has read the skill.
  script:
    none: &raw
      - shell: grep -rn invoice src
      - call: { tool: index.search_code, input: { query: invoice } }
    hook: *raw
    skill: &guided
      - load: code-search
      - call: { tool: index.search_code, input: { query: invoice } }
    both: *guided
