import { loadShipped } from "./shipped.ts";

export const VERSION: string = loadShipped<{ version: string }>("package.json").version;
