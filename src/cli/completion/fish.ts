// Renders the completion script for fish.
import type { CommandSpec, ValueSpec } from "./spec.ts";

const quote = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;

function renderValue({ kind, words }: ValueSpec): string {
  const all = words.join(" ");
  const offers = { words: all, list: `(__skilltrial_list ${all})`, folder: "(__fish_complete_directories)" };
  return kind === "file" ? "-F" : kind === "text" ? "-f" : `-f -a ${quote(offers[kind])}`;
}

export function renderFishScript(specs: readonly CommandSpec[]): string {
  const lines = specs.flatMap(({ path, commands, flags, value }) => {
    const rules = [
      ...commands.map(({ name, description }) => `-f -a ${name} -d ${quote(description)}`),
      ...(commands.length === 0 ? [value.kind === "file" ? "" : renderValue(value)] : []),
      ...flags.map(({ names, description, value: takes }) => {
        const spelled = names.map((name) => name.replace(/^--?/, (dashes) => (dashes === "-" ? "-s " : "-l ")));
        return [...spelled, ...(takes ? ["-r", renderValue(takes)] : []), "-d", quote(description)].join(" ");
      }),
    ];
    return rules.filter(Boolean).map((rest) => `complete -c skilltrial -n '__skilltrial_at "${path}"' ${rest}`);
  });
  return `function __skilltrial_at
    set -l at ''
    for word in (commandline -opc)[2..]
        contains -- "$at/$word" ${specs.flatMap(({ path }) => path || []).join(" ")}; and set at "$at/$word"
    end
    test "$at" = "$argv[1]"
end
function __skilltrial_list
    set -l before (commandline -ct | string replace -r -- '^--[^=]*=' '' | string replace -r '[^,]*$' '')
    printf '%s\\n' "$before"$argv
end
complete -c skilltrial -e
${lines.join("\n")}
`;
}
