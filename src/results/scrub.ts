// Removes secrets, such as API keys, from evidence before it is stored.

/** Shorter strings, such as the `none` that a local server takes for a key, are everywhere and protect nothing. */
export const SHORTEST_SECRET = 8;
const REDACTED = "[redacted]";
/** Claude Code reads a login in the Keychain by itself, so its tokens are known to us only by their form. */
const CLAUDE_TOKEN = /sk-ant-o[ar]t\d\d-[\w-]{40,}/g;

/** Returns a function that replaces each secret, plain or as JSON, a URL or base64 would spell it. */
export function createScrubber(secrets: readonly string[]): (bytes: Buffer) => Buffer {
  const spellings = [
    ...new Set(secrets.filter((secret) => secret.length >= SHORTEST_SECRET).flatMap(listSecretSpellings)),
  ]
    .sort((a, b) => b.length - a.length)
    .map((spelling) => Buffer.from(spelling));
  const findTokens = (bytes: Buffer): Buffer[] =>
    ((bytes.includes("sk-ant-o") && bytes.toString("latin1").match(CLAUDE_TOKEN)) || []).map((one) => Buffer.from(one));
  return (bytes) => [...spellings, ...findTokens(bytes)].reduce(replaceAll, bytes);
}

/** As `createScrubber`, for text. */
export function createTextScrubber(secrets: readonly string[]): (text: string) => string {
  const scrub = createScrubber(secrets);
  return (text) => scrub(Buffer.from(text)).toString();
}

export function listSecretSpellings(secret: string): string[] {
  // Base64 spells a secret in one of three ways, by its offset. The edges depend on its neighbours, so they are cut.
  const base64 = [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(secret).subarray(offset);
    return bytes.subarray(0, bytes.length - (bytes.length % 3)).toString("base64");
  });
  // A tool's output may be JSON inside the host's own JSON, so a secret may be quoted twice.
  const quote = (text: string): string => JSON.stringify(text).slice(1, -1);
  return [secret, quote(secret), quote(quote(secret)), encodeURIComponent(secret), ...base64];
}

function replaceAll(bytes: Buffer, spelling: Buffer): Buffer {
  const parts: Buffer[] = [];
  let start = 0;
  for (let at = bytes.indexOf(spelling); at >= 0; at = bytes.indexOf(spelling, start)) {
    parts.push(bytes.subarray(start, at), Buffer.from(REDACTED));
    start = at + spelling.length;
  }
  return start === 0 ? bytes : Buffer.concat([...parts, bytes.subarray(start)]);
}
