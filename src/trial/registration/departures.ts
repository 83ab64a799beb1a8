import { distinct } from "../../model/lists.ts";
import type { Departure } from "../../model/registration.ts";
import { some } from "../../model/text.ts";
import type { Design } from "../../report/hypotheses.ts";
import type { PlannedCell } from "../../results/manifest.ts";
import { hostEntry } from "../hosts.ts";
import { type Written, writtenCells } from "./freeze.ts";

/** Told from the cells and not from the flags, so a trial that is run a part at a time ends with none. */
export function departuresOf(written: Written, { trial, cells }: Design): Departure[] {
  const unnamed = trial.hosts.map(({ name, host }) => hostEntry({ name, host }));
  const wanted = writtenCells(written, unnamed);
  const departures: Departure[] = [];
  const add = (what: string, ...subjects: string[]): number => departures.push({ what, subjects });

  let [asked, made]: [Design["cells"], Design["cells"]] = [wanted, cells];
  for (const kind of ["host", "arm", "case"] as const) {
    const [was, is] = [new Set(asked.map((cell) => cell[kind])), new Set(made.map((cell) => cell[kind]))];
    const [lacking, extra] = [[...was].filter((name) => !is.has(name)), [...is].filter((name) => !was.has(name))];
    for (const [names, how] of [
      [lacking, "left out"],
      [extra, "added"],
    ] as const)
      if (names.length > 0)
        departures.push({ what: `${kind}s ${how}: ${some(names)}`, subjects: names.map((name) => `${kind} ${name}`) });
    // What goes with a host or an arm is not told again. With another host in its place, nothing would be left to tell.
    if (lacking.length === was.size) continue;
    [asked, made] = [asked.filter((cell) => is.has(cell[kind])), made.filter((cell) => was.has(cell[kind]))];
  }

  const nameOf = (cell: PlannedCell): string => `${cell.host}\0${cell.arm}\0${cell.case}`;
  const repeats = new Map(made.map((cell) => [nameOf(cell), cell.repeats]));
  const hosts = new Set(made.map(({ host }) => host));
  const other = asked.filter((cell) => hosts.has(cell.host) && repeats.get(nameOf(cell)) !== cell.repeats);
  const listed = (of: (cell: PlannedCell) => number): string => distinct(other.map(of)).join(" or ");
  if (other.length > 0)
    add(
      `repeats: ${listed((cell) => repeats.get(nameOf(cell)) ?? 0)}, not ${listed((cell) => cell.repeats)}`,
      ...distinct(other.map(({ host }) => `host ${host}`)),
    );
  for (const { name, model } of trial.hosts) {
    const registered = written.trial.hosts.find((entry) => entry.name === name)?.model ?? null;
    if (model !== registered)
      add(`model on ${name}: ${model ?? "its default"}, not ${registered ?? "its default"}`, `host ${name}`);
  }
  if (trial.home !== written.trial.home) add(`home: ${trial.home}, not ${written.trial.home}`, "analysis");
  return departures;
}
