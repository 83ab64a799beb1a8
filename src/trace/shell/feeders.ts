// Programs that build command lines from data: xargs and find.
import { hasFlag, type Options, valuesOf } from "./options.ts";
import { ITEM, isKnown, type Reading } from "./reading.ts";

/** The command lines that xargs makes of `words` and its input. */
export function xargsCommands(words: string[], options: Options, input: string, reading: Reading): string[][] {
  const placeholder = valuesOf(options, "-I -J --replace")[0] ?? (hasFlag(options, "-i --replace") ? "{}" : undefined);
  const plain = isKnown(input) && !/['"\\]/.test(input) && !hasFlag(options, "-0 --null -d --delimiter -a --arg-file");
  const items = plain ? input.split(placeholder ? "\n" : /\s+/).filter(Boolean) : [reading.mark({ written: "{}" })];
  reading.spend(ITEM * items.length);
  if (placeholder) return items.map((item) => fill(words, placeholder, item.trim(), reading));
  const size = Math.max(1, Number(valuesOf(options, "-n --max-args")[0]) || items.length);
  const length = Math.max(1, Math.ceil(items.length / size));
  reading.spend(length * words.length);
  return Array.from({ length }, (_, batch) => words.concat(items.slice(batch * size, (batch + 1) * size)));
}

/** The commands of find's `-exec` and its relatives. */
export function findCommands(args: string[], reading: Reading): string[][] {
  const commands: string[][] = [];
  let open: string[] | undefined;
  for (const arg of args) {
    if (!open) open = /^-(exec|ok)(dir)?$/.test(arg) ? [] : undefined;
    else if (arg === ";" || (arg === "+" && open.at(-1) === "{}")) {
      commands.push(fill(open, "{}", reading.mark({ written: "{}" }), reading));
      open = undefined;
    } else open.push(arg);
  }
  return commands;
}

function fill(words: string[], placeholder: string, item: string, reading: Reading): string[] {
  return words.map((word) => {
    const pieces = word.split(placeholder);
    reading.spend(ITEM + word.length + pieces.length * item.length);
    return pieces.join(item);
  });
}
