name: Try changed skills
on: pull_request
permissions:
  contents: read
concurrency:
  group: skilltrial-${{ github.ref }}
  cancel-in-progress: true
jobs:
  trial:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # the merge commit and its base
          persist-credentials: false
      - uses: OWNER/skilltrial@REF
        id: skilltrial
        with:
          command: trial
          max-tokens: 5000000
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - name: Rehearse where nothing was run, as on a fork
        if: steps.skilltrial.outputs.result == 'skipped'
        uses: OWNER/skilltrial@REF
        with:
          command: trial
          rehearse: true
