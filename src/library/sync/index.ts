export { holdHome, type Release } from "./locks.ts";
export type { SyncOptions } from "./reconcile.ts";
export type { SyncResult } from "./result.ts";
export { syncSkills } from "./sync.ts";
