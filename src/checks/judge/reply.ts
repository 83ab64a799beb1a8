import { booleanIn } from "../../model/boolean.ts";
import { type Fields, fields, jsonIn, list, text } from "../../model/json.ts";
import { clip } from "../../model/text.ts";
import { type Material, NOT_SHOWN } from "./material.ts";

export type Reading = { pass: boolean; reason: string; quote: string } | { unusable: string; saidNo?: true };

/** Letters and digits. A shorter quote, unless it is a whole line, could be found in any text. */
const SHORTEST_QUOTE = 8;

/** A judge's reply as a verdict, or why it is none. */
export function readReply(reply: string, { task, parts }: Material): Reading {
  const given = fields(jsonIn(reply));
  const verdicts = valuesOf(given, "verdict", "answer", "pass").flatMap((value) => booleanIn(String(value)) ?? []);
  const [pass] = verdicts;
  if (pass === undefined || verdicts.includes(!pass))
    return { unusable: 'it holds no JSON object with a "verdict" of yes or no' };
  const work = parts.flatMap((part) => spellingsOf(part.text.replaceAll(NOT_SHOWN, "")));
  if (work.some((one) => squeezed(one).includes(squeezed(JSON.stringify(given)))))
    return { unusable: "it repeats a verdict that the work itself holds" };

  const [quoted] = valuesOf(given, "quote", "quotes", "evidence");
  const quotes = (Array.isArray(quoted) ? list(quoted) : [quoted]).map((one) => text(one).trim()).filter(Boolean);
  // What is missing cannot be quoted, so a no may point to what was asked for, or to nothing. Refusing those would
  // take failures out of the pass rate, and leave the passes in.
  const sources = pass ? work : [...work, task, NOT_SHOWN];
  const invented = quotes.find((quote) => passagesOf(quote, sources) === null);
  if (invented !== undefined)
    return { unusable: `its quote is not in the work: "${clip(invented, 120)}"`, ...(!pass && { saidNo: true }) };
  const isEvidence = (quote: string): boolean => passagesOf(quote, work)?.every((one) => isTelling(one, work)) ?? false;
  if (pass && !quotes.some(isEvidence))
    return { unusable: quotes.length > 0 ? "its quote is too short to be evidence" : "it says yes and quotes nothing" };
  if (!pass && quotes.some((quote) => quote.includes(NOT_SHOWN.slice(1, -1))))
    return { unusable: "its no rests on a file that it was not shown" };
  return { pass, reason: text(valuesOf(given, "reason", "reasoning", "explanation")[0]), quote: quotes.join("\n") };
}

function valuesOf(given: Fields, ...names: string[]): unknown[] {
  return names.flatMap((name) =>
    Object.entries(given).flatMap(([key, one]) => (key.toLowerCase() === name ? [one] : [])),
  );
}

/** A model quotes code without a diff's marks, prose without Markdown's, and a JSON string without its escapes. */
function spellingsOf(source: string): string[] {
  const unescaped = source.replace(/\\(["\\nt])/g, (_, char: string) => ("nt".includes(char) ? "\n" : char));
  return [...new Set([source, source.replace(/^[+-]/gm, ""), source.replace(/[*`]/g, ""), unescaped])];
}

/** Invisible characters go too: a host may have put one after an `@`, so as not to attach the file that it names. */
function squeezed(source: string): string {
  return source
    .normalize("NFKC")
    .replace(/[\s\p{Cf}]+/gu, "")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"');
}

/** The quote as passages that are all there: itself, what its quotation marks hold, or what its ellipses join. */
function passagesOf(quote: string, sources: readonly string[]): string[] | null {
  const texts = sources.map(squeezed);
  const whole = squeezed(quote);
  const bare = whole.replace(/^(["'`])(.+)\1$/, "$2");
  const readings = [[whole], [bare], bare.split(/\[?\.{3}\]?/).filter(Boolean)];
  const isThere = (passage: string): boolean => texts.some((one) => one.includes(passage));
  return readings.find((passages) => passages.length > 0 && passages.every(isThere)) ?? null;
}

function isTelling(passage: string, work: readonly string[]): boolean {
  const letters = passage.match(/[\p{L}\p{N}]/gu)?.length ?? 0;
  if (letters === 0 || letters >= SHORTEST_QUOTE) return letters > 0;
  return work.some((one) => one.split("\n").some((line) => squeezed(line) === passage));
}
