// Helpers for lists and maps: sums, groups, caches, and work on several items at once.
import pMap from "p-map";

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Sums fractions so that the last digit, and so any rounded figure, does not depend on their order. */
export function stableSum(values: readonly number[]): number {
  // Whole numbers add up exactly, and two numbers have only one sum.
  if (values.length < 3 || values.every(Number.isInteger)) return sum(values);
  let [total, lost] = [0, 0];
  for (const value of Float64Array.from(values).sort()) {
    // Neumaier's summation keeps what each addition rounds away.
    const next = total + value;
    lost += Math.abs(total) >= Math.abs(value) ? total - next + value : value - next + total;
    total = next;
  }
  return total + lost;
}

/** Returns each value once, in order, without null and undefined. */
export function distinct<T>(values: readonly (T | null | undefined)[]): T[] {
  return [...new Set(values)].filter((value) => value !== null && value !== undefined);
}

/** Keeps the last item that has each key, in the order in which the keys first occur. */
export function keepLastBy<T>(items: readonly T[], getKey: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [getKey(item), item])).values()];
}

/** Groups by a key of any JSON shape. The map's keys are its JSON. */
export function groupBy<T>(items: Iterable<T>, getKey: (item: T) => unknown): Map<string, [T, ...T[]]> {
  return groupByValue(items, (item) => JSON.stringify(getKey(item)));
}

/** As `Map.groupBy`, which Node 20 lacks. It is several times quicker than `groupBy`, for keys that need no JSON. */
export function groupByValue<T, Key>(items: Iterable<T>, getKey: (item: T) => Key): Map<Key, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>();
  for (const item of items) {
    const key = getKey(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** How often each name occurs, the commonest first. */
export function countBy(names: readonly string[]): Record<string, number> {
  const groups = [...groupByValue(names, (name) => name).values()].sort((a, b) => b.length - a.length);
  return Object.fromEntries(groups.map((group) => [group[0], group.length]));
}

/**
 * Does `work` on each item, `jobs` at a time. After a failure it starts no more, and waits for those under way before
 * it throws. `pMap` alone would throw at once, while they still use folders that the caller then removes.
 */
export async function inParallel<T>(
  items: readonly T[],
  jobs: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const errors: unknown[] = [];
  const start = (item: T): unknown => errors.length === 0 && work(item).catch((error: unknown) => errors.push(error));
  await pMap(items, start, { concurrency: jobs });
  if (errors.length > 0) throw errors[0];
}

const sets = new WeakMap<readonly string[], ReadonlySet<string>>();

/** As `includes`, but in constant time, for a long list that never changes. */
export function isIn(names: readonly string[], name: string): boolean {
  return cachedFor(sets, names, () => new Set(names)).has(name);
}

const MOST_CACHED = 2000;

/** Returns the value under `key`, made at its first use. A full cache is emptied, so it cannot grow without limit. */
export function cached<T>(cache: Map<string, T>, key: string, make: () => T): T {
  if (!cache.has(key)) {
    if (cache.size >= MOST_CACHED) cache.clear();
    cache.set(key, make());
  }
  return cache.get(key) as T;
}

/** As `cached`, for a value that belongs to an object and is forgotten with it. */
export function cachedFor<Key extends object, T>(cache: WeakMap<Key, T>, key: Key, make: () => T): T {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as T;
}
