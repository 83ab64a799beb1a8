import { shellWord } from "../../model/text.ts";
import type { Flag, Node, Value } from "./tree.ts";

const functionOf = (path: string): string => `_skilltrial${path.replace(/\W/g, "_")}`;

function actionOf({ kind, words }: Value): string {
  const all = words.join(" ");
  return { words: `(${all})`, list: `_sequence compadd - ${all}`, file: "_files", folder: "_files -/", text: " " }[
    kind
  ];
}

function specsOf({ names, description, value }: Flag): string[] {
  const told = `[${description.replace(/[\\[\]:]/g, "\\$&")}]`;
  // Many flags that take a value may be given again.
  return names.map((name) =>
    value ? `*${name}${name.startsWith("--") ? "=" : "+"}${told}:value:${actionOf(value)}` : `${name}${told}`,
  );
}

function functionFor({ path, commands, flags, value }: Node): string {
  // An argument with nothing to offer would keep zsh from filling in a flag.
  const own = value.kind === "text" ? [] : [`*:argument:${actionOf(value)}`];
  const rest = commands.length > 0 ? ["1: :->command", "*:: :->rest"] : own;
  const specs = [...flags.flatMap(specsOf), ...rest].map(shellWord).join(" \\\n    ");
  if (commands.length === 0) return `${functionOf(path)}() {\n  _arguments -S \\\n    ${specs}\n}\n`;
  return `${functionOf(path)}() {
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a choices=(
    ${commands.map(({ name, description }) => shellWord(`${name}:${description}`)).join("\n    ")}
  )
  _arguments -C \\
    ${specs} && return
  local next=${functionOf(path)}_\${line[1]//-/_}
  case $state in
    command) _describe command choices ;;
    rest) (( $+functions[$next] )) && $next ;;
  esac
}
`;
}

/** It serves both from `fpath` and when it is sourced. */
export function zshScript(nodes: readonly Node[]): string {
  return `#compdef skilltrial
${nodes.map(functionFor).join("")}
if [[ $funcstack[1] == _skilltrial ]]; then _skilltrial "$@"; else compdef _skilltrial skilltrial; fi
`;
}
