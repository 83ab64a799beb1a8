import type { Command } from "commander";
import { commaList, examples, nonEmpty, wholeNumber } from "../flags.ts";

const NOTE = ["-m, --message <text>", "a note for the history", nonEmpty] as const;

/** The commands that read and change the library itself. */
export function addLibraryCommands(skill: Command): void {
  skill
    .command("add")
    .description("check new skills, and commit each whole folder; a new or empty --library becomes a library")
    .argument("<dir|url>", "a skill, a folder of skills, or a git URL", nonEmpty)
    .option("--skill <names>", "only these of its skills (comma list)", commaList)
    .option("--path <folder>", "only what is in this folder of it", nonEmpty)
    .option("--ref <ref>", "take it at this branch, tag or commit", nonEmpty)
    .option(...NOTE)
    .addHelpText(
      "after",
      examples("skill add ./my-skill --library ~/team-skills", "skill add https://example.com/skills.git --skill pdf"),
    )
    .action(async (...args) => (await import("./publish.ts")).add(args[0], args[1]));

  skill
    .command("get")
    .description("print a skill's SKILL.md as stored, or write a copy of the skill to edit")
    .argument("<name>")
    .option("--ref <version>", "this version (default: the latest)", nonEmpty)
    .option("--dir <dir>", "write the whole skill to this folder", nonEmpty)
    .addHelpText("after", examples("skill get pdf", "skill get pdf --dir ./pdf"))
    .action(async (...args) => (await import("./browse.ts")).get(args[0], args[1]));

  skill
    .command("update")
    .description("check a folder, and publish it as a skill's next version; refused from a stale copy")
    .argument("<name>")
    .requiredOption("--dir <dir>", "the edited copy", nonEmpty)
    .option(...NOTE)
    .option("--base <version>", "state that the folder holds all that you want of this version", nonEmpty)
    .addHelpText("after", examples('skill update pdf --dir ./pdf -m "Explain scanned pages"'))
    .action(async (...args) => (await import("./publish.ts")).update(args[0], args[1]));

  skill
    .command("restore")
    .description("publish an earlier version again")
    .argument("<name>")
    .argument("<version>", "as `skill log` shows it, or a tag")
    .option(...NOTE)
    .addHelpText("after", examples("skill restore pdf 3f2a91c"))
    .action(async (...args) => (await import("./publish.ts")).restore(args[0], args[1], args[2]));

  skill
    .command("list")
    .description("list the library's skills, or a role's")
    .addHelpText("after", examples("skill list --role reviewer"))
    .action(async (flags) => (await import("./browse.ts")).list(flags));

  skill
    .command("log")
    .description("show a skill's versions, with their notes and differences")
    .argument("<name>")
    .option("--limit <n>", "only the newest so many", wholeNumber)
    .option("--no-diff", "name the changed files, but show no lines")
    .addHelpText("after", examples("skill log pdf --limit 3"))
    .action(async (...args) => (await import("./browse.ts")).log(args[0], args[1]));

  skill
    .command("role")
    .description("show or change which skills a role gets, and which it may change")
    .argument("<role>")
    .option("--add <name[@version]>", "give it these skills (comma list)", commaList)
    .option("--write", "let it change the added skills")
    .option("--remove <name>", "take these skills, and the right to change them, away", commaList)
    .option(...NOTE)
    .addHelpText("after", examples("skill role reviewer --add pdf --write", "skill role release --add pdf@3f2a91c"))
    .action(async (...args) => (await import("./role.ts")).role(args[0], args[1]));
}
