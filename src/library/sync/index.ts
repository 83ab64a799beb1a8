export { holdHome, type Release } from "./locks.ts";
export type { SyncResult } from "./result.ts";
export { type SyncOptions, syncSkills } from "./sync.ts";
