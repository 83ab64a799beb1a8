import { commandFor } from "../../library/access.ts";
import { getSkill, listSkills, skillLog } from "../../library/browse.ts";
import type { SkillVersion } from "../../library/history.ts";
import { decodeText } from "../../model/encoding.ts";
import { shortPath } from "../../model/paths.ts";
import { clip, plural, printable, shellWord } from "../../model/text.ts";
import { linePainter, type Paint, painter, table } from "../../report/table.ts";
import { answer, hasColour, json, say } from "../output.ts";
import { type LibraryFlags, locationIn } from "./flags.ts";

export function get(name: string, flags: LibraryFlags & { ref?: string; dir?: string }): void {
  const options = { ...flags, library: locationIn(flags) };
  const { bytes, ...got } = getSkill(name, options);
  got.notes.forEach(say);
  if (flags.json) answer(json({ ...got, text: decodeText(bytes) }));
  else if (got.dir) {
    const dir = shellWord(shortPath(got.dir));
    answer(
      `${printable(`Wrote ${[got.name, got.version].filter(Boolean).join("@")} to ${dir} (${plural(got.files.length, "file")}).`)}\n`,
    );
    say(`To publish it: ${commandFor(options, "update", got.name, "--dir", shortPath(got.dir))} -m "WHAT CHANGED"`);
  } else process.stdout.write(process.stdout.isTTY ? printable(decodeText(bytes)) : bytes);
}

export function list(flags: LibraryFlags): void {
  const listing = listSkills({ ...flags, library: locationIn(flags) });
  const { skills, role, roles, notes } = listing;
  notes.forEach(say);
  if (flags.json) answer(json(listing));
  else if (skills.length === 0)
    say(
      role
        ? `The role ${role} gets no skills.`
        : "The library has no skills/NAME/SKILL.md. Add one with: skilltrial skill add DIR",
    );
  else {
    const paint = linePainter(hasColour(process.stdout));
    const rows = skills.map(({ name, version, mode, writable, description }) =>
      [name, version ?? "uncommitted", mode, role && writable ? "yes" : "", clip(description, 70)].map((cell) =>
        paint(cell),
      ),
    );
    const lines = table([
      ["Skill", "Version", "Mode", "Writes", "Description"].map((cell) => paint(cell, "bold")),
      ...rows,
    ]);
    if (!role && roles.length > 0) lines.push("", paint(`Roles: ${roles.join(", ")}`));
    answer(`${lines.join("\n")}\n`);
  }
}

export function log(name: string, flags: LibraryFlags & { limit?: number; diff: boolean }): void {
  const history = skillLog(name, { ...flags, library: locationIn(flags) });
  history.notes.forEach(say);
  const paint = painter(hasColour(process.stdout));
  if (flags.json) answer(json(history));
  else if (history.versions.length === 0) say(`${name} was never committed, so it has no versions yet.`);
  else answer(history.versions.map((version) => entry(version, paint)).join("\n"));
}

function entry({ version, date, author, role, note, files, diff }: SkillVersion, paint: Paint): string {
  const heading = `${paint(version, "yellow")}  ${date.slice(0, 16).replace("T", " ")}  ${paint(role ? `${author} as ${role}` : author)}`;
  // The whole text of a first version says nothing about a change.
  const isFirst = files.every(({ change }) => change === "added") && files.some(({ path }) => path === "SKILL.md");
  const changes = (isFirst || !diff ? [] : ["", ...diff.trimEnd().split(/\r?\n/)])
    .filter((line) => !/^(diff --git|index) /.test(line))
    .map((line) => paint(line, line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : undefined));
  const body = [
    ...note.split("\n").map((line) => paint(line)),
    ...files.map(({ change, path }) => paint(`${change} ${path}`, "dim")),
    ...changes,
  ];
  return `${[heading, ...body.map((line) => `  ${line}`.trimEnd())].join("\n")}\n`;
}
