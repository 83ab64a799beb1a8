import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { inquiry } from "../support/inquiry.js";
import { HOSTS, machineWith, trial } from "../support/trial.js";

// A user namespace gives either identity to whoever runs the tests.
test.each([
  ["root", 0, ["--cap-add", "ALL"]],
  ["an ordinary user", 1000, ["--cap-drop", "ALL"]],
])("both hosts run confined as %s, and read-only folders are cleaned up", async (_, id, powers) => {
  const model = await inquiry();
  const p = trial({ hosts: HOSTS.map((host) => model.entry(host)) }, { "~/notes.txt": "mine" });
  await model.expectThat(
    p,
    {
      can: [
        `test "$(id -u)" = ${id}`,
        "for d in go ~/go; do mkdir -p $d/mod && touch $d/mod/a && chmod 0 $d/mod; done",
      ],
      cannot: [`cat ${p.home}/notes.txt`],
    },
    [],
    { inside: machineWith("--uid", String(id), "--gid", String(id), ...powers) },
  );
  expect(readdirSync(p.tmp)).toEqual([]);
});
