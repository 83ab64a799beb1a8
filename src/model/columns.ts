// Finding columns by their headings, however people spell them.

/** The columns that are wanted, each with the headings that it may have. Of several that are there, the first counts. */
export interface Columns<Key extends string> {
  headings: Readonly<Record<Key, readonly string[]>>;
  required: readonly NoInfer<Key>[];
}

/** A row that came as a map, from YAML or JSON, under the same rules for its keys. */
export function cellsOf<Key extends string>(row: Record<string, string>, columns: Columns<Key>): Record<Key, string> {
  return cellsAt(positionsOf(Object.keys(row), columns), Object.values(row));
}

/** Whether a row that came as a map has a key for this column. */
export function hasColumn<Key extends string>(keys: readonly string[], columns: Columns<Key>, key: Key): boolean {
  return positionsOf(keys, columns)[key] >= 0;
}

/** `Run ID`, `run_id` and `runId` are one heading, and a hint in brackets is no part of it. */
export function plainHeading(heading: string): string {
  return heading
    .slice(0, 200)
    .toLowerCase()
    .replace(/(?<=\S)\s*[([].*[)\]]$/, "")
    .replace(/[^\p{L}\p{N}]/gu, "");
}

export function positionsOf<Key extends string>(
  given: readonly string[],
  { headings }: Columns<Key>,
): Record<Key, number> {
  const plain = given.map(plainHeading);
  const positions = Object.entries<readonly string[]>(headings).map(([key, names]) => [
    key,
    names.map((one) => plain.indexOf(plainHeading(one))).find((at) => at >= 0) ?? -1,
  ]);
  return Object.fromEntries(positions);
}

export function cellsAt<Key extends string>(
  positions: Record<Key, number>,
  cells: readonly string[],
): Record<Key, string> {
  const entries = Object.entries<number>(positions).map(([key, at]) => [key, cells[at]?.trim() ?? ""]);
  return Object.fromEntries(entries);
}
