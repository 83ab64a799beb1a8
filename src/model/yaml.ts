import { onDemand } from "./on-demand.ts";

export const yaml = onDemand<typeof import("yaml")>("yaml");
