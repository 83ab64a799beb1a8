import { resolvePath } from "./paths.ts";
import type { Reading } from "./reading.ts";
import { type Channel, channelOf, connect, type Scope } from "./scope.ts";
import type { Redirection } from "./syntax.ts";
import { expandText } from "./words.ts";

const STANDARD = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];

/** Points the scope's descriptors where the redirections say, left to right, and records the files they write. */
export function redirect(redirections: readonly Redirection[], scope: Scope, reading: Reading): void {
  for (const each of redirections) {
    reading.spend(8 * scope.descriptors.size);
    const channel = open(each, scope, reading);
    const both = each.operator.startsWith("&") || (each.operator === ">&" && channel.kind === "file");
    if (each.descriptor?.type === "FileDescriptor") connect(scope, each.descriptor.value, channel);
    else if (!each.descriptor) {
      connect(scope, each.operator.startsWith("<") ? 0 : 1, channel);
      if (both) connect(scope, 2, channel);
    }
  }
}

function open(redirection: Redirection, scope: Scope, reading: Reading): Channel {
  if (redirection.type === "HereDoc") {
    const { parts, text } = redirection.body;
    const body = expandText({ parts, value: text }, scope, reading);
    return { kind: "document", text: redirection.operator === "<<-" ? body.replace(/^\t+/gm, "") : body };
  }
  const target = redirection.target ? expandText(redirection.target, scope, reading) : "";
  if (redirection.type === "HereString") return { kind: "document", text: `${target}\n` };
  const duplicates = redirection.operator.endsWith("&") && /^\d*-?$/.test(target);
  if (duplicates || target === "") return channelOf(scope, Number.parseInt(target, 10));
  if (STANDARD.includes(target)) return channelOf(scope, STANDARD.indexOf(target));
  const substituted = reading.unknownsIn(target)[0]?.nameOf;
  if (substituted) return substituted;
  reading.spend(scope.cwd.length);
  const path = resolvePath(scope.cwd, target);
  if (!redirection.operator.includes(">")) return { kind: "file", text: path };
  reading.steps.push(path);
  return { kind: "file", text: path, written: { pieces: [], appends: redirection.operator.endsWith(">>") } };
}
