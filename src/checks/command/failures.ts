// Turns what a failed command printed, and what its JUnit report says of its tests, into text to store and to read.

import type { TestFailure } from "../../model/record.ts";
import { clipMiddle } from "../../util/text.ts";
import { ESCAPE, type ReportedTest } from "./junit.ts";

/** How many of a command's failed tests keep their text, and how many characters one may have, and all together. */
const MOST = { tests: 50, each: 6000, all: 30_000 };

/** Matches a colour code. XML cannot hold its first character, so pytest, Surefire and Go each spell that otherwise. */
const COLOUR = new RegExp(`(?:${ESCAPE}|#x1B|&(?:amp;?)?#27;|\ufffd)\\[[\\d;:?]*[A-Za-z]`, "g");
/** Matches a stack frame, up to the brace with which Node opens an error's properties. */
const FRAME = /\n[ \t]+at [^\n{]*[)\d](?= \{$|$)/gm;
const RUNNER_FRAME =
  /[ (]node:|node_modules|\((<anonymous>|index \d+)\)|at (java\.base\/|sun\.reflect\.|org\.(junit|gradle|apache\.maven)\.)/;
/** `node --test` wraps a test's error in one of its own, which repeats the message. */
const NODE_WRAPPER = /^\[?Error \[ERR_TEST_FAILURE\].*?\n {2}cause: (?=\w*Error\b)/s;

/** `redact` is given each whole text, since a secret that was cut in two could not be found. */
export function listFailures(tests: readonly ReportedTest[], redact: (text: string) => string): TestFailure[] {
  const failed = tests.filter(({ status }) => status === "failed").slice(0, MOST.tests);
  const room = Math.min(MOST.each, Math.floor(MOST.all / failed.length));
  const tidy = (text: string): string => redact(tidyLines(text.replace(COLOUR, "").replaceAll(ESCAPE, "")));
  return failed.map(({ name, faults = [], printed = "" }) => {
    // A rerun mostly repeats the first failure.
    const own = faults.some(({ isRerun }) => !isRerun) ? faults.filter(({ isRerun }) => !isRerun) : faults;
    const message = clipMiddle(tidy(own[0]?.message ?? ""), room / 4);
    const bodies = own.map((fault, index) => dropNoise(tidy(fault.body)) || (index > 0 ? tidy(fault.message) : ""));
    const output = bodies.filter(Boolean).join("\n\n") || tidy(printed);
    return { name: redact(name), message, output: clipMiddle(output, room - message.length) };
  });
}

/** Returns a command's output as a grade keeps it: without the test runner's stack frames, and shortened if it is long. */
export function tidyOutput(output: string): string {
  return clipMiddle(dropNoise(tidyLines(output.replace(/\r\n?/g, "\n"))), MOST.each);
}

/** Removes the blank lines around a text, the spaces after each line, and the indent that all its lines share. */
function tidyLines(text: string): string {
  const lines = text.split("\n").map((line) => line.trimEnd());
  const indent = lines.reduce((least, line) => (line ? Math.min(least, line.search(/\S/)) : least), text.length);
  return lines
    .map((line) => line.slice(indent))
    .join("\n")
    .replace(/^\n+/, "")
    .trimEnd();
}

function dropNoise(body: string): string {
  const wrapper = NODE_WRAPPER.exec(body)?.[0];
  const error = wrapper ? body.slice(wrapper.length).replace(/\n\}$/, "").replaceAll("\n  ", "\n") : body;
  return error.replace(FRAME, (frame) => (RUNNER_FRAME.test(frame) ? "" : frame));
}

/** Joins a failure's message and output. Most runners begin the output with the message, which is then given once. */
export function formatFailure({ message, output }: TestFailure): string {
  const squeeze = (text: string): string => text.replace(/\s/g, "");
  const [start, wanted] = [squeeze(output), squeeze(message.split("\n…", 1)[0] ?? "")];
  const isRepeated = start.slice(0, wanted.length + 80).includes(wanted);
  return isRepeated ? output : `${message}\n\n${output}`.trimEnd();
}
