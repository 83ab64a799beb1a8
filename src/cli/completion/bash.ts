// Renders the completion script for bash. The script keeps to what macOS's bash 3.2 has, and does not need the
// bash-completion package.
import { shellQuote } from "../../util/text.ts";
import type { CommandSpec, ValueSpec } from "./spec.ts";

const renderAssignments = ({ kind, words }: ValueSpec): string =>
  `kind=${kind}${words.length > 0 ? ` words=${shellQuote(words.join(" "))}` : ""}`;

export function renderBashScript(specs: readonly CommandSpec[]): string {
  const commands = specs.flatMap(({ path, flags, value }) => [
    `    ${shellQuote(path)}) ${renderAssignments(value)} flags=${shellQuote(flags.flatMap(({ names }) => names).join(" "))} ;;`,
  ]);
  const values = specs.flatMap(({ path, flags }) =>
    flags.flatMap(({ names, value }) =>
      value
        ? `    ${names.map((name) => shellQuote(`${path} ${name}`)).join("|")}) ${renderAssignments(value)} ;;`
        : [],
    ),
  );
  return `_skilltrial() {
  local cur=\${COMP_WORDS[COMP_CWORD]} prev=\${COMP_WORDS[COMP_CWORD-1]} at= kind= words= flags= word
  # bash splits --flag=value at the sign.
  if [[ $cur == = ]]; then cur=; elif [[ $prev == = ]]; then prev=\${COMP_WORDS[COMP_CWORD-2]}; fi
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case $at/$word in ${specs.flatMap(({ path }) => path || []).join("|")}) at=$at/$word ;; esac
  done
  case $at in
${commands.join("\n")}
  esac
  case "$at $prev" in
${values.join("\n")}
    *) if [[ $cur == -* ]]; then kind=words words=$flags; fi ;;
  esac
  COMPREPLY=()
  case $kind in file|folder) compopt -o filenames 2>/dev/null ;; esac
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    case $kind in
      words) compgen -W "$words" -- "$cur" ;;
      list) compgen -W "$words" -P "\${cur%"\${cur##*,}"}" -- "\${cur##*,}" ;;
      file) compgen -f -- "$cur" ;;
      folder) compgen -d -- "$cur" ;;
    esac
  )
}
complete -F _skilltrial skilltrial
`;
}
