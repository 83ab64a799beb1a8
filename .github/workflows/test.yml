# A newcomer's first two commands, on a fresh clone. They need no key or login.
name: test
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: node scripts/setup.js test --sudo
      - name: Let bubblewrap make user namespaces
        if: runner.os == 'Linux'
        run: echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo apparmor_parser --replace
      # The demo goes on unconfined if the sandbox does not work. The tests then fail.
      - run: npm run demo
      - run: npm test
        if: ${{ !cancelled() }}
