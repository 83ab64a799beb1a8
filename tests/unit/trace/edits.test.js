import { expect, test } from "vitest";
import { findFirstEdit } from "../../../src/trace/edits.ts";

const turn = (agent, startedAt, endedAt, kind) => ({
  agent,
  startedAt,
  endedAt,
  calls: [{ action: { kind }, outcome: "ok", endedAt }],
});
const look = (at, ...changed) => ({ at, changed, final: false });

test("a sub-agent's last edit is its own, though the next look comes after its parent's turn has ended", () => {
  const turns = [turn("main", 0, 50, "delegate"), turn("child", 10, 20, "read"), turn("child", 30, 40, "shell")];
  const looks = [look(1), look(11), look(31), look(60, "app.txt")];
  expect(findFirstEdit({ turns }, looks).turns).toEqual([turns[2]]);
});
