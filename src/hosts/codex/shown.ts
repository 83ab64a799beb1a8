import { fields, list, text } from "../../model/json.ts";

const BYTES_A_TOKEN = 4;

/**
 * A call's output as the model gets it. The rollout records it whole, and Codex (0.177.3) cuts it afterwards: the
 * part that passes the limit loses its middle, and any parts after that are dropped.
 */
export function shown(output: unknown, tokenLimit: number | null): string {
  const parts = typeof output === "string" ? [output] : list(output).map((part) => text(fields(part).text));
  let room = tokenLimit ?? Number.POSITIVE_INFINITY;
  const kept: string[] = [];
  for (const part of parts) {
    if (room <= 0) break;
    const bytes = Buffer.from(part);
    const half = (room * BYTES_A_TOKEN) / 2;
    kept.push(bytes.length <= 2 * half ? part : `${bytes.subarray(0, half)}…truncated…${bytes.subarray(-half)}`);
    room -= Math.ceil(bytes.length / BYTES_A_TOKEN);
  }
  return kept.join("\n");
}
