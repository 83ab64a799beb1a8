import { InputError } from "../model/errors.ts";
import { count } from "../model/json.ts";
import { shortPath } from "../model/paths.ts";

/** What a later release stored is neither guessed at nor written over. */
export function refuseNewer(path: string, format: unknown, known: number): void {
  if ((count(format) ?? 0) <= known) return;
  const message = `is in format ${format}, and this skilltrial reads up to ${known}. Upgrade skilltrial.`;
  throw new InputError({ place: shortPath(path), message });
}
