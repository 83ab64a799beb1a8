// Chooses which of a run's images are attached to the judge's prompt.

import type { PromptImage } from "../../attempt/images.ts";
import type { FileEntry } from "../../snapshot/tree.ts";
import { findImageType } from "../../util/encoding.ts";
import { formatMegabytes, LIMITS } from "../../util/limits.ts";
import { sum } from "../../util/lists.ts";

export interface JudgeImage extends PromptImage {
  path: string;
  digest: string;
}

/** What stands in the prompt where the file's text would. The images are numbered from 1. */
export const formatImageMark = (number: number): string => `(attached as image ${number})`;
export const IMAGE_MARK = /\(attached as image \d+\)/g;

/** Adds the file to `images` if it is one. Returns its number, or why it cannot be shown, or null for any other file. */
export function attachImage(path: string, file: FileEntry, images: JudgeImage[]): number | string | null {
  const bytes = file.size <= LIMITS.changeBytes ? file.read() : null;
  const type = bytes && findImageType(bytes);
  if (!bytes || !type) return null;
  // Some hosts send the same image only once.
  const same = images.findIndex(({ digest }) => digest === file.digest);
  if (same >= 0) return same + 1;
  if (file.size > LIMITS.judgeImageBytes)
    return `${path} is an image of over ${formatMegabytes(LIMITS.judgeImageBytes)}`;
  const image = { path, digest: file.digest, type, bytes };
  if (!areWithinLimit([...images, image])) return `${path} is past the limit of ${IMAGES_LIMIT}`;
  return images.push(image);
}

/** The limit on all the images of one prompt, as messages give it. */
export const IMAGES_LIMIT = `${LIMITS.judgeImages} images and ${formatMegabytes(LIMITS.judgeImagesBytes)}`;

export function areWithinLimit(images: readonly JudgeImage[]): boolean {
  return images.length <= LIMITS.judgeImages && sum(images.map(({ bytes }) => bytes.length)) <= LIMITS.judgeImagesBytes;
}
