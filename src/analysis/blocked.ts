// Says which addresses the sandbox refused to runs, and which `sandbox.network` would allow them. An agent chooses
// what it asks for, so an address is untrusted text, and it is suggested only if it is a valid entry for one host.
import { coversEntry, findEntryFault, OPEN, PACKAGES } from "../attempt/network-list.ts";
import type { RunRecord } from "../model/record.ts";
import type { Trial } from "../model/trial.ts";
import { countBy, distinct } from "../util/lists.ts";
import { clip, joinSome, plural } from "../util/text.ts";

export interface BlockedSummary {
  /** How many runs were refused any address. */
  runs: number;
  /** The addresses, those that most runs were refused first. */
  addresses: { address: string; runs: number }[];
  /** The line of a trial file that allows them too. Empty if none of them can be allowed. */
  allow: string;
}

/** A run that scans the network can be refused any number of addresses. */
const MOST_SUGGESTED = 20;

/** An agent may ask for a host that is called `open`, and as an entry that word would allow everything. */
const namesOneHost = (address: string): boolean =>
  /^[\w.:[\]-]+$/.test(address) && address !== OPEN && address !== PACKAGES && findEntryFault(address) === null;

export const isPackageRegistry = (address: string): boolean => namesOneHost(address) && coversEntry(PACKAGES, address);

export const wasBlocked = ({ blocked }: Pick<RunRecord, "blocked">): boolean => Boolean(blocked?.length);

/** Returns null if no run was refused anything. */
export function summarizeBlocked(records: readonly RunRecord[], trial: Trial): BlockedSummary | null {
  const refused = records.filter(wasBlocked);
  if (refused.length === 0) return null;
  const addresses = Object.entries(countBy(refused.flatMap(({ blocked = [] }) => distinct(blocked))))
    .map(([address, runs]) => ({ address, runs }))
    .sort((a, b) => b.runs - a.runs || (a.address < b.address ? -1 : 1));
  const wanted = addresses.map(({ address }) => address);
  return { runs: refused.length, addresses, allow: formatAllowLine(wanted, trial) };
}

/** The line keeps the entries that the trial has. */
function formatAllowLine(addresses: readonly string[], { sandbox }: Trial): string {
  const { network: listed = [] } = sandbox;
  const needed = addresses.filter(namesOneHost).map((address) => (isPackageRegistry(address) ? PACKAGES : address));
  const wanted = distinct(needed).filter((entry) => !listed.includes(entry));
  if (wanted.length === 0) return "";
  const entries = [...listed, ...wanted.slice(0, MOST_SUGGESTED)];
  // YAML would read `true` or `1.5` as no text, and gives `*`, `[` and `:` meanings of their own.
  const isBare = (entry: string): boolean => entry === PACKAGES || /^[a-z][\w-]*(\.[\w-]+)+$/i.test(entry);
  return `sandbox: { network: [${entries.map((entry) => (isBare(entry) ? entry : JSON.stringify(entry))).join(", ")}] }`;
}

/** The note of a report. */
export function describeBlocked({ runs, addresses, allow }: BlockedSummary): string {
  const named = addresses.map((one) => `${clip(one.address, 80)} (${plural(one.runs, "run")})`);
  const cause = `The sandbox blocked network access in ${plural(runs, "run")}: ${joinSome(named, 8)}.`;
  if (!allow) return cause;
  const which = addresses.length > MOST_SUGGESTED ? "the commonest" : addresses.length > 1 ? "these" : "it";
  return `${cause} If the task needs ${which}, put \`${allow}\` in the trial file, and run it again.`;
}
