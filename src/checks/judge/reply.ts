// Reads the judge's reply, and checks that the quote which it gives as evidence is really in the work.

import { NOT_SHOWN } from "../../snapshot/diff.ts";
import { extractJson, type Fields, fields, list, text } from "../../util/json.ts";
import { clip, parseBoolean } from "../../util/text.ts";
import { DOCUMENT_MARK } from "./documents.ts";
import { IMAGE_MARK } from "./images.ts";
import type { Material } from "./material.ts";

/** `image` is the path of the image that the verdict rests on. */
export type JudgeReply =
  { pass: boolean; reason: string; quote: string; image?: string } | { unusable: string; saidNo?: true };

/** The fewest letters and digits in a quote that is not a whole line. A shorter one could be found in any text. */
const SHORTEST_QUOTE = 8;

/** Returns the verdict in a reply, or says why the reply is unusable. */
export function readReply(reply: string, { task, parts, images = [] }: Material): JudgeReply {
  const given = fields(extractJson(reply));
  const verdicts = pickValues(given, "verdict", "answer", "pass").flatMap((value) => parseBoolean(String(value)) ?? []);
  const [pass] = verdicts;
  if (pass === undefined || verdicts.includes(!pass))
    return { unusable: 'it holds no JSON object with a "verdict" of yes or no' };
  if (isEchoed(given, { parts })) return { unusable: ECHOED };
  const work = listWork(parts);

  const [quoted] = pickValues(given, "quote", "quotes", "evidence");
  const quotes = (Array.isArray(quoted) ? list(quoted) : [quoted])
    .map((one) => text(one).replace(DOCUMENT_MARK, "").trim())
    .filter(Boolean);
  const isEvidence = (quote: string): boolean =>
    findPassages(quote, work)?.every((one) => isDistinctive(one, work)) ?? false;
  const reason = readReason(given);
  // Words that the judge reads in an image cannot be looked up. So it must name the image, and say what it sees there.
  const cited = [...pickValues(given, "image", "images").flat(), ...quotes.filter((quote) => /image \d/i.test(quote))];
  const image = cited.map((one) => findImage(String(one), images)).find(Boolean);
  if (image && reason.trim()) return { pass, reason, quote: quotes.filter(isEvidence).join("\n"), image };
  // Missing work cannot be quoted, so a verdict of no may quote the task, or nothing. Refusing such replies would take
  // failures out of the pass rate and leave the passes in.
  const sources = pass ? work : [...work, task, NOT_SHOWN];
  const invented = quotes.find((quote) => findPassages(quote, sources) === null);
  if (invented !== undefined)
    return { unusable: `its quote is not in the work: "${clip(invented, 120)}"`, ...(!pass && { saidNo: true }) };
  if (pass && !quotes.some(isEvidence))
    return { unusable: quotes.length > 0 ? "its quote is too short to be evidence" : "it says yes and quotes nothing" };
  if (!pass && quotes.some((quote) => quote.includes(NOT_SHOWN.slice(1, -1))))
    return { unusable: "its no rests on a file that it was not shown" };
  return { pass, reason, quote: quotes.join("\n") };
}

const listWork = (parts: Material["parts"]): string[] => parts.flatMap((part) => listSpellings(removeMarks(part.text)));

export const ECHOED = "it repeats a verdict that the work itself holds";

/** Whether the reply's whole object stands in the work, which may have put it there for the judge to copy. */
export function isEchoed(given: Fields, { parts }: Pick<Material, "parts">): boolean {
  return listWork(parts).some((one) => normalize(one).includes(normalize(JSON.stringify(given))));
}

/** Removes our own words from a part of the work, since they are no evidence. */
export function removeMarks(shown: string): string {
  return shown.replaceAll(NOT_SHOWN, "").replace(IMAGE_MARK, "").replace(DOCUMENT_MARK, "");
}

/** Finds the path of the image that a reply names, by that path or by its number. */
function findImage(cited: string, images: readonly { path: string }[]): string | undefined {
  const number = /^\(?(?:attached as )?(?:image[ -]?)?(\d+)(?:\.\w+|\))?$/i.exec(cited.trim())?.[1];
  return (images.find(({ path }) => path === cited) ?? images[Number(number) - 1])?.path;
}

export function readReason(given: Fields): string {
  return text(pickValues(given, "reason", "reasoning", "explanation")[0]);
}

/** Lists the values under these keys, whatever their capitals, in the order of `names`. */
export function pickValues(given: Fields, ...names: string[]): unknown[] {
  return names.flatMap((name) =>
    Object.entries(given).flatMap(([key, one]) => (key.toLowerCase() === name ? [one] : [])),
  );
}

/**
 * Lists the forms in which a text may be quoted. A model quotes code without a diff's marks, prose without Markdown's,
 * and a JSON string without its escapes.
 */
function listSpellings(source: string): string[] {
  const unescaped = source.replace(/\\(["\\nt])/g, (_, char: string) => ("nt".includes(char) ? "\n" : char));
  return [...new Set([source, source.replace(/^[+-]/gm, ""), source.replace(/[*`]/g, ""), unescaped])];
}

/**
 * Removes white space and typographic differences, for comparing quotes. Invisible characters go too: one may have been
 * put after an `@`, so that the host does not attach the file that it names.
 */
function normalize(source: string): string {
  return source
    .normalize("NFKC")
    .replace(/[\s\p{Cf}]+/gu, "")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"');
}

/**
 * Finds the quote in the sources: whole, without its quotation marks, or as the passages that its ellipses join.
 * Returns null if it is not there.
 */
function findPassages(quote: string, sources: readonly string[]): string[] | null {
  const texts = sources.map(normalize);
  const whole = normalize(quote);
  const bare = whole.replace(/^(["'`])(.+)\1$/, "$2");
  const readings = [[whole], [bare], bare.split(/\[?\.{3}\]?/).filter(Boolean)];
  const isThere = (passage: string): boolean => texts.some((one) => one.includes(passage));
  return readings.find((passages) => passages.length > 0 && passages.every(isThere)) ?? null;
}

function isDistinctive(passage: string, work: readonly string[]): boolean {
  const letters = passage.match(/[\p{L}\p{N}]/gu)?.length ?? 0;
  if (letters === 0 || letters >= SHORTEST_QUOTE) return letters > 0;
  return work.some((one) => one.split("\n").some((line) => normalize(line) === passage));
}
