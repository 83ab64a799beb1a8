/** Prompts are rules from this length on. */
const START = 16;
/** Below this many, searching for each is quicker. */
const MANY = 200;

/**
 * For a text, the rules that could find something in it, in their order. Every prompt of a trial is a rule, so trying
 * each on each text would take the square of its size.
 */
export function shortlist<T extends { find: string | RegExp }>(rules: readonly T[]): (text: string) => readonly T[] {
  if (rules.length < MANY) return () => rules;
  const always: number[] = [];
  const lengthsByStart = new Map<string, Set<number>>();
  const byText = new Map<string, number[]>();
  for (const [index, { find }] of rules.entries()) {
    if (typeof find !== "string" || find.length < START) always.push(index);
    else {
      const start = find.slice(0, START);
      lengthsByStart.set(start, (lengthsByStart.get(start) ?? new Set<number>()).add(find.length));
      if (!byText.get(find)?.push(index)) byText.set(find, [index]);
    }
  }
  return (text) => {
    const found = new Set(always);
    for (let at = 0; at + START <= text.length; at++)
      for (const length of lengthsByStart.get(text.slice(at, at + START)) ?? [])
        for (const index of byText.get(text.slice(at, at + length)) ?? []) found.add(index);
    return [...found].sort((a, b) => a - b).map((index) => rules[index] as T);
  };
}
