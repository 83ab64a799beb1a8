// Frames a stream's events as Amazon Bedrock does: in AWS's binary event stream, and not as server-sent events.
import { crc32 } from "node:zlib";
import type { Fields } from "../util/json.ts";

export const BEDROCK_STREAM = "application/vnd.amazon.eventstream";

const HEADERS = { ":event-type": "chunk", ":content-type": "application/json", ":message-type": "event" };
const STRING_TYPE = 7;

export const isBedrockStream = (path: string): boolean => path.endsWith("/invoke-with-response-stream");

/** A message is its length, its headers' length, a checksum, the headers, the payload, and a checksum of all that. */
export function formatBedrockEvent(event: Fields | string): Buffer {
  const headers = Buffer.concat(
    Object.entries(HEADERS).map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), STRING_TYPE, 0, value.length, ...Buffer.from(value)]),
    ),
  );
  const bytes = Buffer.from(typeof event === "string" ? event : JSON.stringify(event)).toString("base64");
  const payload = Buffer.from(JSON.stringify({ bytes }));
  const lengths = Buffer.concat([16 + headers.length + payload.length, headers.length].map(formatInteger));
  return addChecksum(Buffer.concat([addChecksum(lengths), headers, payload]));
}

const addChecksum = (bytes: Buffer): Buffer => Buffer.concat([bytes, formatInteger(crc32(bytes))]);

function formatInteger(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
