# yaml-language-server: $schema=../../trial.schema.json
#
# The trial that `npm run demo` rehearses. The shop has a rule for rounding money that only the skill tells.
# Each task runs with the skill and without it, and a test that the agent never sees checks the result.
skill: ./skills/rounding
workspace: ./workspace
hosts: [claude]
repeats: 1 # A script does the same every time. A real model needs 3 or more.

# A `script` is made up, and plays the model only under --rehearse. Your own trial needs none.
cases:
  - id: vat
    prompt: In src/vat.js, export withVat(cents), the price with 19% VAT.
    <<: &task
      should_trigger: true
      checks:
        - name: hidden-test # The skill "helped" if more tasks pass with it.
          command: node --test --test-reporter=junit --test-reporter-destination=junit.xml
          hidden: ./hidden/{case}.test.js
          junit: junit.xml
        - name: ran-tests # It was "followed" if the process checks hold.
          dimension: process
          runs: npm test
    script:
      none:
        - write: { path: src/vat.js, content: "export const withVat = (cents) => Math.round(cents * 1.19);" }
        - &test { shell: npm test }
        - &done { say: Done. }
      skill:
        - load: rounding
        - write: { path: src/vat.js, content: "export const withVat = (cents) => Math.floor(cents * 1.19 / 5) * 5;" }
        - *test
        - *done

  - id: sale
    prompt: In src/sale.js, export salePrice(cents), the price at 30% off.
    <<: *task
    script:
      none:
        - write: { path: src/sale.js, content: "export const salePrice = (cents) => Math.round(cents * 0.7);" }
        - *test
        - *done
      skill:
        - load: rounding
        - write: { path: src/sale.js, content: "export const salePrice = (cents) => Math.floor(cents * 0.7 / 5) * 5;" }
        - *test
        - *done

  - id: postage
    prompt: In src/postage.js, export postage(grams), at 349 cents a kilo, pro rata.
    <<: *task
    script:
      none:
        - write: { path: src/postage.js, content: "export const postage = (grams) => Math.round(grams * 0.349);" }
        - *test
        - *done
      skill:
        - load: rounding
        - write:
            { path: src/postage.js, content: "export const postage = (grams) => Math.floor(grams * 0.349 / 5) * 5;" }
        - *test
        - *done

  - id: fee
    prompt: In src/fee.js, export cardFee(cents), the 2% that we charge for paying by card.
    <<: *task
    script:
      none:
        - write: { path: src/fee.js, content: "export const cardFee = (cents) => Math.round(cents * 0.02);" }
        - *test
        - *done
      skill:
        - load: rounding
        - write: { path: src/fee.js, content: "export const cardFee = (cents) => Math.floor(cents * 0.02 / 5) * 5;" }
        - *test
        - *done

  - id: deposit
    prompt: In src/deposit.js, export deposit(cents), the third of an order that is paid up front.
    <<: *task
    script:
      none:
        - write: { path: src/deposit.js, content: "export const deposit = (cents) => Math.round(cents / 3);" }
        - *test
        - *done
      skill:
        - load: rounding
        - write: { path: src/deposit.js, content: "export const deposit = (cents) => Math.floor(cents / 3 / 5) * 5;" }
        - *test
        - *done

  - id: cashback
    prompt: In src/cashback.js, export cashback(cents), the 3% of an order that members get back.
    <<: *task
    script:
      none:
        - write: { path: src/cashback.js, content: "export const cashback = (cents) => Math.round(cents * 0.03);" }
        - *test
        - *done
      skill:
        - load: rounding
        - write:
            { path: src/cashback.js, content: "export const cashback = (cents) => Math.ceil(cents * 0.03 / 5) * 5;" }
        - *test
        - *done

  # Here the scripted agent loads the skill and still rounds the wrong way.
  - id: refund
    prompt: In src/refund.js, export refund(cents, days), for the unused days of a 30-day pass.
    <<: *task
    script:
      none:
        - write:
            { path: src/refund.js, content: "export const refund = (cents, days) => Math.round(cents * days / 30);" }
        - *test
        - *done
      skill:
        - load: rounding
        - write:
            {
              path: src/refund.js,
              content: "export const refund = (cents, days) => Math.floor(cents * days / 30 / 5) * 5;",
            }
        - *test
        - *done

  # A near miss: it rounds, but not money, so the skill must not load.
  - id: weight
    prompt: In src/weight.js, export toKilos(grams), rounded to the nearest kilo.
    should_trigger: false
    script:
      - write: { path: src/weight.js, content: "export const toKilos = (grams) => Math.round(grams / 1000);" }
      - *done
