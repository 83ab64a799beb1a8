// Renders the completion script for zsh. The script works both from `fpath` and when it is sourced.
import { shellQuote } from "../../util/text.ts";
import type { CommandSpec, FlagSpec, ValueSpec } from "./spec.ts";

const toFunctionName = (path: string): string => `_skilltrial${path.replace(/\W/g, "_")}`;

function renderValue({ kind, words }: ValueSpec): string {
  const all = words.join(" ");
  return { words: `(${all})`, list: `_sequence compadd - ${all}`, file: "_files", folder: "_files -/", text: " " }[
    kind
  ];
}

function renderFlag({ names, description, value }: FlagSpec): string[] {
  const help = `[${description.replace(/[\\[\]:]/g, "\\$&")}]`;
  // The star lets a flag be completed again, since many flags that take a value are repeatable.
  return names.map((name) =>
    value ? `*${name}${name.startsWith("--") ? "=" : "+"}${help}:value:${renderValue(value)}` : `${name}${help}`,
  );
}

function renderFunction({ path, commands, flags, value }: CommandSpec): string {
  // An argument with no completions is left out, since it would keep zsh from completing a flag.
  const positional = value.kind === "text" ? [] : [`*:argument:${renderValue(value)}`];
  const rest = commands.length > 0 ? ["1: :->command", "*:: :->rest"] : positional;
  const specs = [...flags.flatMap(renderFlag), ...rest].map(shellQuote).join(" \\\n    ");
  if (commands.length === 0) return `${toFunctionName(path)}() {\n  _arguments -S \\\n    ${specs}\n}\n`;
  return `${toFunctionName(path)}() {
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a choices=(
    ${commands.map(({ name, description }) => shellQuote(`${name}:${description}`)).join("\n    ")}
  )
  _arguments -C \\
    ${specs} && return
  local next=${toFunctionName(path)}_\${line[1]//-/_}
  case $state in
    command) _describe command choices ;;
    rest) (( $+functions[$next] )) && $next ;;
  esac
}
`;
}

export function renderZshScript(commands: readonly CommandSpec[]): string {
  return `#compdef skilltrial
${commands.map(renderFunction).join("")}
if [[ $funcstack[1] == _skilltrial ]]; then _skilltrial "$@"; else compdef _skilltrial skilltrial; fi
`;
}
