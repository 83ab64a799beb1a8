import type { Site } from "../attempt/site.ts";
import type { TextIndexes } from "../score/text-indexes.ts";
import type { Connection } from "./connection.ts";
import type { Names, Times } from "./protocol.ts";

/** What one side has for one batch, be it the coordinator or a worker. */
export interface Desk {
  connection: Connection;
  names: Names;
  times: Times;
  site: Site;
  indexes: TextIndexes;
}
