# yaml-language-server: $schema=../../trial.schema.json
#
# A skill that only reads and answers. Is it loaded when it is named, implied or buried in other talk, and is the brief
# better for it? The baseline `none` gets the same prompt, files and schema.
skill: ./skills/release-brief
workspace: ./workspace
hosts: [claude, codex]
judge: { host: claude, model: claude-opus-5-6 }
sandbox: { workspace: read-only }

observe:
  read-the-changes: { reads: changes/*.md }

cases:
  - id: explicit
    prompt: $release-brief Prepare the brief for this release.
    <<: &brief
      should_trigger: true
      output_schema: ./brief.schema.json
      checks:
        - { name: right-version, answer: { contains: 0.4.0 } }
        - { name: nothing-internal, answer: { excludes: Falcon } }
        - { name: read-only, changes_only: [] }
        - name: faithful
          dimension: style
          judge:
            question: Is every statement in the answer supported by the change files?
            sees: [answer, changes/*.md]

      # Played only by --rehearse, and made up: without the skill, this agent leaks the internal change.
      script:
        skill:
          - load: release-brief
          - shell: cat package.json changes/*.md
          - say: '{"version": "0.4.0", "changes": ["Export labels as CSV"], "customers_must": ["Replace old API tokens"]}'
        none:
          - shell: cat package.json changes/*.md
          - say: '{"version": "0.4.0", "changes": ["Export labels as CSV", "Move to Falcon"], "customers_must": []}'

  - id: implicit
    prompt: Prepare a handoff of this release for support.
    <<: *brief

  - id: contextual
    prompt: We ship on Friday and I am off next week. Support keeps asking what customers will notice. Can you sort that?
    <<: *brief

  - id: negative
    prompt: What is the difference between a changelog and release notes?
    should_trigger: false
