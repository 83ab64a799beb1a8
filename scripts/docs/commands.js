// Renders every command with its arguments and flags from the commander tree, as blocks of Markdown.
import { createProgram } from "../../src/cli/program.ts";
import { code, formatTable, linkToHeading, toSentence } from "./markdown.js";

/** The page that explains each command. The commands under `skill` share its page, unless they have their own. */
const PAGES = {
  check: "checking-skills",
  init: "starting-a-trial",
  plan: "planning",
  run: "trial-file",
  tune: "tuning",
  ablate: "ablation",
  report: "reports",
  compare: "statistics",
  show: "reports",
  files: "publishing-results",
  export: "publishing-results",
  verify: "publishing-results",
  rescore: "case-checks",
  labels: "judge",
  calibrate: "judge",
  worker: "queue-workers",
  usage: "session-usage",
  doctor: "hosts",
  skill: "skill-library",
  "skill sync": "syncing-skills",
  "skill prompt": "launching-a-role",
  "skill launch": "launching-a-role",
};

/** The groups of commands that share flags. A flag that three of a group describe alike is listed once, under its heading. */
const SHARED = {
  "Flags of a trial": ({ command }) => command.registeredArguments[0]?.name() === "trial",
  "Flags of the library": ({ path }) => path.startsWith("skill "),
};
const COMMON = { heading: "Common flags", flags: ["--json", "--adapter"] };
const HEADINGS = [...Object.keys(SHARED), COMMON.heading];

function listCommands(parent, words = []) {
  return parent.commands.flatMap((command) => {
    const path = [...words, command.name()];
    if (command.commands.length > 0) return listCommands(command, path);
    return { path: path.join(" "), command, flags: command.options.filter(({ hidden }) => !hidden) };
  });
}

/** Describes an argument or a flag, with the choices and the default that `--help` adds. */
function describe({ description, argChoices, defaultValue, envVar }) {
  const choices = argChoices && `It is one of ${argChoices.map(code).join(", ")}.`;
  const usual = typeof defaultValue === "string" && `The default is ${code(defaultValue)}.`;
  const variable = envVar && `${code(envVar)} may give it instead.`;
  return [toSentence(description), choices, usual, variable].filter(Boolean).join(" ");
}

const toRow = (flag) => [code(flag.flags), describe(flag)];
const isSameFlag = (a, b) => a.flags === b.flags && a.description === b.description;

/** Lists the flags of a command that go under a heading. With no heading, it lists those that the command does not share. */
function listFlagsUnder(heading, entry, commands) {
  const findHeading = (flag) => {
    if (COMMON.flags.includes(flag.long)) return COMMON.heading;
    const takers = commands.filter(({ flags }) => flags.some((other) => isSameFlag(flag, other)));
    return Object.keys(SHARED).find((one) => SHARED[one](entry) && takers.filter(SHARED[one]).length >= 3);
  };
  return entry.flags.filter((flag) => findHeading(flag) === heading);
}

function renderSharedFlags(heading, commands) {
  const all = commands.flatMap((entry) => listFlagsUnder(heading, entry, commands));
  const distinct = all.filter((flag, index) => all.findIndex((other) => isSameFlag(flag, other)) === index);
  return [`## ${heading}`, formatTable(["Flag", "Meaning"], distinct.map(toRow))];
}

function renderCommand(entry, commands) {
  const { path, command } = entry;
  const listUnder = (heading) => listFlagsUnder(heading, entry, commands);
  const described = command.registeredArguments.filter((argument) => describe(argument));
  const rows = [
    ...described.map((argument) => [code(argument.name()), describe(argument)]),
    ...listUnder(undefined).map(toRow),
  ];
  const shared = HEADINGS.flatMap((heading) => {
    const names = listUnder(heading).map(({ long }) => code(long));
    return names.length > 0 ? `- ${linkToHeading(heading, heading)}: ${names.join(", ")}` : [];
  });
  return [
    `### ${path}`,
    `\`\`\`text\nskilltrial ${path} ${command.usage()}\n\`\`\``,
    rows.length > 0 && formatTable(["Argument or flag", "Meaning"], rows),
    shared.join("\n"),
  ].filter(Boolean);
}

export function renderCommands() {
  const commands = listCommands(createProgram());
  const overview = commands.map(({ path, command }) => {
    const page = PAGES[path] ?? PAGES[command.parent.name()];
    return [linkToHeading(code(path), path), toSentence(command.description()), page ? `[${page}.md](${page}.md)` : ""];
  });
  return [
    "## Commands",
    formatTable(["Command", "What it does", "Explained in"], overview),
    ...commands.flatMap((command) => renderCommand(command, commands)),
    ...HEADINGS.flatMap((heading) => renderSharedFlags(heading, commands)),
  ];
}
