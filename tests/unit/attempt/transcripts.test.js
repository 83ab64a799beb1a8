import { appendFileSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { TranscriptFollower } from "../../../src/attempt/transcripts.ts";

test("a transcript that is replaced is read to its end, and then the new one from its start", () => {
  const folder = mkdtempSync(join(tmpdir(), "transcripts-"));
  const file = join(folder, "session.jsonl");
  const lines = [];
  const follower = new TranscriptFollower({ folder, pattern: /\.jsonl$/ }, { line: (line) => lines.push(line) });
  onTestFinished(() => {
    follower.close();
    rmSync(folder, { recursive: true });
  });

  writeFileSync(file, "first\n");
  follower.readNew();
  appendFileSync(file, "last of the old\n");
  writeFileSync(`${file}.new`, "summary\n");
  renameSync(`${file}.new`, file);
  follower.readNew();
  appendFileSync(file, "next\n");
  follower.readNew();

  expect(lines).toEqual(["first", "last of the old", "summary", "next"]);
});
