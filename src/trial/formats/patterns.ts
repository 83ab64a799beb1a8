// Other tools' regular expressions, as the `matches` of a check.

export const START = String.raw`(?<![\s\S])`;
export const END = String.raw`(?![\s\S])`;

/** In ours, ^ and $ match at every line. Without the flag `m`, theirs match only at the text's ends. */
export function patternFor(source: string, flags = ""): string {
  const anchored = flags.includes("m")
    ? source
    : source.replace(/\\.|\[(?:\\.|[^\]\\])*\]|[$^]/gs, (part) => (part === "^" ? START : part === "$" ? END : part));
  return `/${anchored || "(?:)"}/${flags.replace(/[^isu]/g, "")}`;
}
