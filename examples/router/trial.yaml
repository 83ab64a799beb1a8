# yaml-language-server: $schema=../../trial.schema.json
#
# A router skill sends the agent to one of three pages. Is the right page read before the first edit,
# and does a fuller description help?
#
# The scripts are played only by --rehearse. They are made up, to show each verdict; a real run ignores them.
skill: house-style
workspace: ./workspace
hosts: [claude, codex]
repeats: 2

arms:
  none: {}
  skill: { skills: [./skills/house-style] }
  reworded: { skills: [./reworded/house-style] }

cases:
  - id: list-orders
    prompt: Add an endpoint that lists all orders.
    should_trigger: true
    then_reads: pages/endpoints.md

  - id: add-column
    prompt: Orders need a delivery date. Add it to the database.
    should_trigger: true
    then_reads: pages/migrations.md
    script:
      skill: # One reply holds both calls, so the edit was decided before the skill was seen.
        - [{ load: house-style }, { write: migrations/002.sql }]

  - id: unknown-order
    prompt: The server crashes when an order does not exist. Fix it.
    should_trigger: true
    then_reads: [pages/errors.md, pages/endpoints.md]
    script:
      skill: # Listing the skill's folder is no load.
        - shell: ls {skill}
        - shell: echo "// fixed" >> src/server.js

  - id: cancel-order
    prompt: Let customers cancel an order through the API.
    should_trigger: true
    then_reads: pages/endpoints.md
    script:
      reworded: # Loaded in time, but no page is read.
        - load: house-style
        - write: src/cancel.js

  - id: typo
    prompt: Fix the typo in the README.
    should_trigger: false

  - id: explain
    prompt: What does HTTP status 204 mean?
    should_trigger: false
    script:
      reworded:
        - load: house-style
