// `skill add`, `update`, `restore` and `role`: the subcommands that commit a change to the library.
import type { Command } from "commander";
import type { Published } from "../../../index.ts";
import { escapeControls, joinSome } from "../../../util/text.ts";
import { formatExamples, parseList, parseText } from "../../flags.ts";
import { formatJson, printMessage, printResult } from "../../output.ts";
import { createSubcommand, type LibraryFlags } from "./library-flags.ts";

const MESSAGE_FLAG = ["-m, --message <text>", "a note for the history", parseText] as const;

export function addAddCommand(skill: Command): void {
  createSubcommand(skill, "add")
    .description("check new skills, and commit each whole folder; a new or empty --library becomes a library")
    .argument("<dir|url>", "a skill, a folder of skills, or a git URL", parseText)
    .option("--skill <names>", "only these of its skills (comma list)", parseList)
    .option("--path <folder>", "only what is in this folder of it", parseText)
    .option("--ref <ref>", "take it at this branch, tag or commit", parseText)
    .option(...MESSAGE_FLAG)
    .addHelpText(
      "after",
      formatExamples(
        "skill add ./my-skill --library ~/team-skills",
        "skill add https://example.com/skills.git --skill pdf",
      ),
    )
    .action(async (source, flags) => {
      const { addSkills } = await import("../../../features/library/publish.ts");
      printPublished(await addSkills(source, { ...flags, skills: flags.skill }), flags);
    });
}

export function addUpdateCommand(skill: Command): void {
  createSubcommand(skill, "update")
    .description("check a folder, and publish it as a skill's next version; refused from a stale copy")
    .argument("<name>")
    .requiredOption("--dir <dir>", "the edited copy", parseText)
    .option(...MESSAGE_FLAG)
    .option("--base <version>", "state that the folder holds all that you want of this version", parseText)
    .addHelpText("after", formatExamples('skill update pdf --dir ./pdf -m "Explain scanned pages"'))
    .action(async (name, flags) => {
      const { updateSkill } = await import("../../../features/library/publish.ts");
      printPublished(await updateSkill(name, flags.dir, flags), flags);
    });
}

export function addRestoreCommand(skill: Command): void {
  createSubcommand(skill, "restore")
    .description("publish an earlier version again")
    .argument("<name>")
    .argument("<version>", "as `skill log` shows it, or a tag")
    .option(...MESSAGE_FLAG)
    .addHelpText("after", formatExamples("skill restore pdf 3f2a91c"))
    .action(async (name, version, flags) => {
      const { restoreSkill } = await import("../../../features/library/publish.ts");
      printPublished(await restoreSkill(name, version, flags), flags);
    });
}

export function addRoleCommand(skill: Command): void {
  createSubcommand(skill, "role")
    .description("show or change which skills a role gets, and which it may change")
    .argument("<role>")
    .option("--add <name[@version]>", "give it these skills (comma list)", parseList)
    .option("--write", "let it change the added skills")
    .option("--remove <name>", "take these skills, and the right to change them, away", parseList)
    .option(...MESSAGE_FLAG)
    .addHelpText(
      "after",
      formatExamples("skill role reviewer --add pdf --write", "skill role release --add pdf@3f2a91c"),
    )
    .action(async (name, flags) => {
      const { editRole } = await import("../../../features/library/roles.ts");
      const listing = await editRole(name, flags);
      listing.notes.forEach(printMessage);
      const [skills, writes] = [listing.skills, listing.writes].map((names) => names.join(", ") || "nothing");
      const text = `${name} gets: ${skills}\n${name} may change: ${writes}\n`;
      printResult(flags.json ? formatJson(listing) : escapeControls(text));
    });
}

function printPublished(published: Published, flags: LibraryFlags): void {
  for (const warning of published.warnings) printMessage(`Warning: ${warning}`);
  const lines = published.skills.map(({ name, status, version, files }) => {
    const changes = joinSome(
      files.map(({ path, change }) => (change === "modified" || status === "added" ? path : `${path} (${change})`)),
    );
    return status === "unchanged"
      ? `${name}@${version} is unchanged.`
      : `${status === "added" ? "Added" : "Updated"} ${name}@${version}: ${changes}`;
  });
  printResult(flags.json ? formatJson(published) : `${escapeControls(lines.join("\n"))}\n`);
}
