// `skill get`, `list` and `log`: the subcommands that only read the library.
import type { Command } from "commander";
import type { SkillListing, SkillVersion } from "../../../index.ts";
import { formatTable, makeLinePainter, makePainter, type Paint } from "../../../report/table.ts";
import { decodeText } from "../../../util/encoding.ts";
import { shortPath } from "../../../util/paths.ts";
import { clip, escapeControls, plural, shellQuote } from "../../../util/text.ts";
import { formatExamples, parseCount, parseText } from "../../flags.ts";
import { formatJson, hasColour, printMessage, printResult } from "../../output.ts";
import { createSubcommand } from "./library-flags.ts";

export function addGetCommand(skill: Command): void {
  createSubcommand(skill, "get")
    .description("print a skill's SKILL.md as stored, or write a copy of the skill to edit")
    .argument("<name>")
    .option("--ref <version>", "this version (default: the latest)", parseText)
    .option("--dir <dir>", "write the whole skill to this folder", parseText)
    .addHelpText("after", formatExamples("skill get pdf", "skill get pdf --dir ./pdf"))
    .action(async (name, flags) => {
      const { formatLibraryCommand } = await import("../../../features/library/access.ts");
      const { getSkill } = await import("../../../features/library/browse.ts");
      const { bytes, ...result } = getSkill(name, flags);
      result.notes.forEach(printMessage);
      if (flags.json) printResult(formatJson({ ...result, text: decodeText(bytes) }));
      else if (result.dir) {
        const [label, dir] = [[result.name, result.version].filter(Boolean).join("@"), shortPath(result.dir)];
        printResult(escapeControls(`Wrote ${label} to ${shellQuote(dir)} (${plural(result.files.length, "file")}).\n`));
        printMessage(
          `To publish it: ${formatLibraryCommand(flags, "update", result.name, "--dir", dir)} -m "WHAT CHANGED"`,
        );
      } else process.stdout.write(process.stdout.isTTY ? escapeControls(decodeText(bytes)) : bytes);
    });
}

export function addListCommand(skill: Command): void {
  createSubcommand(skill, "list")
    .description("list the library's skills, or a role's")
    .addHelpText("after", formatExamples("skill list --role reviewer"))
    .action(async (flags) => {
      const { listSkills } = await import("../../../features/library/browse.ts");
      const listing = listSkills(flags);
      listing.notes.forEach(printMessage);
      if (flags.json) printResult(formatJson(listing));
      else if (listing.skills.length > 0) printResult(renderSkillTable(listing, makeLinePainter(hasColour())));
      else if (listing.role) printMessage(`The role ${listing.role} gets no skills.`);
      else printMessage("The library has no skills/NAME/SKILL.md. Add one with: skilltrial skill add DIR");
    });
}

export function addLogCommand(skill: Command): void {
  createSubcommand(skill, "log")
    .description("show a skill's versions, with their notes and differences")
    .argument("<name>")
    .option("--limit <n>", "only the newest so many", parseCount)
    .option("--no-diff", "name the changed files, but show no lines")
    .addHelpText("after", formatExamples("skill log pdf --limit 3"))
    .action(async (name, flags) => {
      const { skillLog } = await import("../../../features/library/browse.ts");
      const history = skillLog(name, flags);
      history.notes.forEach(printMessage);
      if (flags.json) printResult(formatJson(history));
      else if (history.versions.length === 0) printMessage(`${name} was never committed, so it has no versions yet.`);
      else printResult(history.versions.map((version) => renderVersion(version, makePainter(hasColour()))).join("\n"));
    });
}

function renderSkillTable({ skills, role, roles }: SkillListing, paint: Paint): string {
  const rows = skills.map(({ name, version, mode, writable, description }) =>
    [name, version ?? "uncommitted", mode, role && writable ? "yes" : "", clip(description, 70)].map((cell) =>
      paint(cell),
    ),
  );
  const headings = ["Skill", "Version", "Mode", "Writes", "Description"].map((cell) => paint(cell, "bold"));
  const lines = formatTable([headings, ...rows]);
  if (!role && roles.length > 0) lines.push("", paint(`Roles: ${roles.join(", ")}`));
  return `${lines.join("\n")}\n`;
}

function renderVersion({ version, date, author, role, note, files, diff }: SkillVersion, paint: Paint): string {
  const heading = `${paint(version, "yellow")}  ${date.slice(0, 16).replace("T", " ")}  ${paint(role ? `${author} as ${role}` : author)}`;
  // The diff of a first version is left out, since it is only the whole text.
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
