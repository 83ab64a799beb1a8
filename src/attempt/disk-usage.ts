// Measures the disk space that a run has taken since it began, without blocking the event loop.
import { constants, type Stats } from "node:fs";
import { lstat, opendir, readdir, stat } from "node:fs/promises";
import { join } from "node:path";

export interface DiskUsage {
  bytes: number;
  files: number;
}

/** Even an empty file takes an inode and a place in its folder. */
export const LEAST_FILE_BYTES = 1024;
const FILES_AT_ONCE = 32;

/**
 * Counts the files under `folder` that have changed since the time `since`, and those that the processes hold open
 * after deleting them or making them elsewhere. A sparse file counts by its blocks. It stops once it is past `enough`.
 */
export async function measureDisk(
  folder: string,
  pids: readonly number[],
  since: number,
  enough: number,
): Promise<DiskUsage> {
  const usage: DiskUsage = { bytes: 0, files: 0 };
  const counted = new Set<string>();
  const count = ({ dev, ino, blocks, ctimeMs, nlink }: Stats, isOpen: boolean): void => {
    const key = `${dev}:${ino}`;
    if (ctimeMs < since || counted.has(key)) return;
    if (isOpen || nlink > 1) counted.add(key);
    usage.bytes += Math.max(blocks * 512, LEAST_FILE_BYTES);
    usage.files += 1;
  };

  // Open files come first, since the one that is growing is among them.
  for (const pid of pids) {
    for (const file of await listWrittenFiles(pid))
      if (file.nlink === 0 || file.birthtimeMs >= since) count(file, true);
    if (usage.bytes > enough) return usage;
  }
  const folders = [folder];
  const visit = async (path: string): Promise<void> => {
    const entry = await lstat(path).catch(() => null);
    if (entry?.isDirectory()) folders.push(path);
    if (entry) count(entry, false);
  };
  for (let next = folders.pop(); next !== undefined && usage.bytes <= enough; next = folders.pop()) {
    const visits: Promise<void>[] = [];
    try {
      for await (const { name } of await opendir(next)) {
        if (visits.push(visit(join(next, name))) === FILES_AT_ONCE) await Promise.all(visits.splice(0));
        if (usage.bytes > enough) break;
      }
    } catch {
      // The run has removed the folder, or closed it to its own user.
    }
    await Promise.all(visits);
  }
  return usage;
}

/** Lists the files that a process has open for writing. Only Linux tells. */
async function listWrittenFiles(pid: number): Promise<Stats[]> {
  const folder = `/proc/${pid}/fd`;
  const files = (await readdir(folder).catch(() => [])).map(async (name): Promise<Stats[]> => {
    try {
      // The link's own mode says how the file was opened.
      if (((await lstat(join(folder, name))).mode & constants.S_IWUSR) === 0) return [];
      const file = await stat(join(folder, name));
      return file.isFile() ? [file] : [];
    } catch {
      return [];
    }
  });
  return (await Promise.all(files)).flat();
}
