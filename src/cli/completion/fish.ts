import type { Node, Value } from "./tree.ts";

const quoted = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;

function offerOf({ kind, words }: Value): string {
  const all = words.join(" ");
  const offers = { words: all, list: `(__skilltrial_list ${all})`, folder: "(__fish_complete_directories)" };
  return kind === "file" ? "-F" : kind === "text" ? "-f" : `-f -a ${quoted(offers[kind])}`;
}

export function fishScript(nodes: readonly Node[]): string {
  const lines = nodes.flatMap(({ path, commands, flags, value }) => {
    const own = [
      ...commands.map(({ name, description }) => `-f -a ${name} -d ${quoted(description)}`),
      ...(commands.length === 0 ? [value.kind === "file" ? "" : offerOf(value)] : []),
      ...flags.map(({ names, description, value: takes }) => {
        const spelled = names.map((name) => name.replace(/^--?/, (dashes) => (dashes === "-" ? "-s " : "-l ")));
        return [...spelled, ...(takes ? ["-r", offerOf(takes)] : []), "-d", quoted(description)].join(" ");
      }),
    ];
    return own.filter(Boolean).map((rest) => `complete -c skilltrial -n '__skilltrial_at "${path}"' ${rest}`);
  });
  return `function __skilltrial_at
    set -l at ''
    for word in (commandline -opc)[2..]
        contains -- "$at/$word" ${nodes.flatMap(({ path }) => path || []).join(" ")}; and set at "$at/$word"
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
