import { statfsSync } from "node:fs";
import { hostNamed } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";
import { sum } from "../model/lists.ts";
import { filesOf } from "../snapshot/tree.ts";
import { prepareRoom, type Room } from "./room.ts";
import type { Site } from "./site.ts";

/** A room is made ahead only if the disk would hold this many, so that it never takes what a live run needs. */
const HEADROOM = { rooms: 8, bytes: 2 ** 30 };

const bySite = new WeakMap<Site, Rooms>();

export function roomsOf(site: Site): Rooms {
  const rooms = bySite.get(site) ?? new Rooms(site);
  bySite.set(site, rooms);
  return rooms;
}

/** A site's rooms. They are made while hosts wait on their models, and none is used twice. */
class Rooms {
  readonly #site: Site;
  readonly #ahead: { job: Job; room: Promise<Room | null> }[] = [];

  constructor(site: Site) {
    this.#site = site;
  }

  /** The caller must discard its folder. */
  async take(job: Job): Promise<Room> {
    const at = this.#ahead.findIndex((one) => one.job === job);
    const ready = at < 0 ? null : await this.#ahead.splice(at, 1)[0]?.room;
    return ready ?? this.#make(job);
  }

  /** Begins a room for the first of these jobs that has none, and keeps no more rooms than there are jobs. */
  expect(jobs: readonly Job[]): void {
    const unclaimed = [...this.#ahead];
    const [job] = jobs.filter((one) => {
      const at = unclaimed.findIndex((spare) => spare.job === one);
      if (at >= 0) unclaimed.splice(at, 1);
      return at < 0;
    });
    if (!job || !this.#isCheap(job)) return;
    for (const stale of unclaimed.slice(0, Math.max(0, this.#ahead.length + 1 - jobs.length))) {
      this.#ahead.splice(this.#ahead.indexOf(stale), 1);
      void stale.room.then((room) => room && this.#site.scratch.discard(room.folder));
    }
    // A failure is for the run itself to meet, when it tries again.
    this.#ahead.push({ job, room: this.#make(job).catch(() => null) });
  }

  /** Making a template would hold up the hooks of the runs under way, and count in their time. */
  #isCheap(job: Job): boolean {
    if (!this.#site.hasTemplate(job)) return false;
    const { bavail, bsize } = statfsSync(this.#site.scratch.folder);
    const bytes = sum(filesOf(this.#site.startOf(job)).map(({ size }) => size + bsize));
    return bavail * bsize > HEADROOM.rooms * bytes + HEADROOM.bytes;
  }

  async #make(job: Job): Promise<Room> {
    const folder = this.#site.scratch.newFolder();
    try {
      await this.#site.scratch.catchUp();
      return await prepareRoom(folder, job, hostNamed(job.host.host), this.#site);
    } catch (error) {
      this.#site.scratch.discard(folder);
      throw error;
    }
  }
}
