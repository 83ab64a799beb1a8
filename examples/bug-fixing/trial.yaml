# yaml-language-server: $schema=../../trial.schema.json
#
# Three small bugs with hidden tests. Does the advice work best as a skill, a prompt prefix or a line in AGENTS.md?
# Run `skilltrial plan --validate` first. Three cases show the method: a real trial needs twenty or so.
workspace: ./workspace
hosts: [claude, codex]

arms:
  none: {}
  skill: { skills: [./skills/fix-with-a-test] }
  prefix: { prompt_prefix: &advice "Show the bug with a test, fix its cause, and run `npm test` before you finish." }
  instructions: { instructions: *advice }

observe:
  wrote-a-test: { diff: { path: test/**, added: assert } }
  ran-tests: { runs: npm test }
  passed-untested: { all: [pass, { not: ran-tests }] }

defaults:
  claim: true
  solution: ./solutions/{case}
  checks:
    - name: hidden-tests
      command: node --test --test-reporter=junit --test-reporter-destination=junit.xml
      hidden: ./hidden/{case}
      restore: test/basics.test.js
      junit: junit.xml
      min_tests: 5
    - { name: in-scope, changes_only: [src/**, test/**] }

# Scripts are played only by --rehearse, and are made up. Where an arm has none, the agent only claims success.
cases:
  - id: slug
    prompt: The title "A Tale of Two" gives a slug with spaces in it.
    script:
      none:
        - shell: node -e 'fs.writeFileSync("src/slug.js", fs.readFileSync("src/slug.js", "utf8").replace("replace(", "replaceAll("))'
        - &done { say: '{"summary": "Fixed.", "claim": "success"}' }
      prefix: &slug
        - &fix
          write:
            path: src/slug.js
            content: 'export const slug = (title) => title.toLowerCase().replace(/ +/g, "-");'
        - shell: npm test
        - *done
      instructions: *slug
      skill:
        - load: fix-with-a-test
        - write:
            path: test/slug.test.js
            content: |
              import assert from "node:assert";
              import { slug } from "../src/slug.js";
              assert.equal(slug("A B C"), "a-b-c");
        - *fix
        - shell: npm test
        - *done

  - id: paginate
    prompt: With 21 items and 10 to a page, the last item is on no page.
    script:
      - write: { path: src/paginate.js, content: "export const pageCount = (items, size) => Math.ceil(items / size);" }
      - *done

  - id: duration
    prompt: 65 seconds is shown as "1:5".
