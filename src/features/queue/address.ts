import { InputError } from "../../util/errors.ts";

export const QUEUE_VARIABLE = "SKILLTRIAL_QUEUE";

/** A shorter password may be a common word, and scrubbing that would alter the evidence. */
const SHORTEST_SCRUBBED = 16;

export interface Address {
  host: string;
  port: number;
  db: number;
  username: string | undefined;
  password: string | undefined;
  tls: boolean;
  /** Fit to print. */
  shown: string;
  /** What is scrubbed from evidence, should an agent find it after all. */
  secrets: string[];
}

/** A mistaken address is never quoted: its password could be anywhere in it. */
export function addressOf(given: string): Address {
  try {
    const url = new URL(given.trim());
    const db = Number(url.pathname.slice(1));
    if (/^rediss?:$/.test(url.protocol) && url.hostname && Number.isInteger(db) && !url.search && !url.hash) {
      const password = decodeURIComponent(url.password) || undefined;
      return {
        host: url.hostname.replace(/^\[|\]$/g, ""),
        port: Number(url.port || 6379),
        db,
        username: decodeURIComponent(url.username) || undefined,
        password,
        tls: url.protocol === "rediss:",
        shown: `${url.protocol}//${password ? `${url.username}:***@` : ""}${url.host}${url.pathname}`,
        secrets: password && password.length >= SHORTEST_SCRUBBED ? [password] : [],
      };
    }
  } catch {
    // Refused below.
  }
  const form = "redis://[USER][:PASSWORD@]HOST[:PORT][/DB], or rediss:// for TLS";
  const next = given.includes(":")
    ? "Percent-encode / ? # and % in the password."
    : `To use ${QUEUE_VARIABLE}, name the trial before --queue.`;
  throw new InputError({ place: "--queue", message: `must be ${form}. ${next}` });
}
