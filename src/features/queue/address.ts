// Parses the queue's Redis URL.
import { InputError } from "../../util/errors.ts";

export const QUEUE_VARIABLE = "SKILLTRIAL_QUEUE";

/** A shorter password may be a common word, and scrubbing that would alter the evidence. */
const SHORTEST_SCRUBBED = 16;

export interface QueueAddress {
  host: string;
  port: number;
  db: number;
  username: string | undefined;
  password: string | undefined;
  tls: boolean;
  /** The URL with its password masked, for messages. */
  shown: string;
  /** The values to scrub from evidence, in case an agent finds the password. */
  secrets: string[];
}

/** The error never quotes an invalid URL, because its password could be anywhere in it. */
export function parseQueueAddress(given: string): QueueAddress {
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
    // The error below covers this case too.
  }
  const form = "redis://[USER][:PASSWORD@]HOST[:PORT][/DB], or rediss:// for TLS";
  const next = given.includes(":")
    ? "Percent-encode / ? # and % in the password."
    : `To use ${QUEUE_VARIABLE}, name the trial before --queue.`;
  throw new InputError({ place: "--queue", message: `must be ${form}. ${next}` });
}
