// Gives a bare run the images that go with its prompt, and finds out from the wire whether its host sent them.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { LaunchImage } from "../hosts/host.ts";
import type { ImageType } from "../util/encoding.ts";
import type { WireEntry } from "../wire/log.ts";
import { forEachLine } from "./lines.ts";
import type { RunDirs } from "./run-dirs.ts";

export interface PromptImage {
  type: ImageType;
  bytes: Buffer;
}

const FOLDER = ".run/images";

/** Writes the images into the run's home. Hosts show their names to the model, so those are only numbers. */
export function writeImages({ real, seen }: RunDirs, images: readonly PromptImage[]): LaunchImage[] {
  return images.map(({ type, bytes }, index) => {
    const name = `image-${index + 1}.${type}`;
    mkdirSync(join(real.home, FOLDER), { recursive: true });
    writeFileSync(join(real.home, FOLDER, name), bytes);
    return { path: join(seen.home, FOLDER, name), mediaType: `image/${type}`, base64: bytes.toString("base64") };
  });
}

/** Returns the most images that one request of a bare run carried, or null if its traffic could not be read. */
export function countSentImages(wireFile: string): number | null {
  let most: number | null = null;
  if (!existsSync(wireFile)) return null;
  forEachLine(wireFile, (line) => {
    const entry: WireEntry = JSON.parse(line);
    if (entry.type === "request") most = Math.max(most ?? 0, entry.images ?? 0);
  });
  return most;
}
