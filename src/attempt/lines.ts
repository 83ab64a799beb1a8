// Splits a stream of bytes into lines, at LF alone (readline also splits at U+2028), with a limit on a line's size.
import { LIMITS } from "../util/limits.ts";

export class LineSplitter {
  readonly #onLine: (line: string) => void;
  readonly #onTooLong: () => void;
  #held: Buffer[] = [];
  #size = 0;

  constructor(onLine: (line: string) => void, onTooLong: () => void = () => {}) {
    this.#onLine = onLine;
    this.#onTooLong = onTooLong;
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      this.#hold(chunk.subarray(start, end));
      this.end();
      start = end + 1;
    }
    this.#hold(chunk.subarray(start));
  }

  /** Emits the buffered bytes as a line, even if no LF has come. */
  end(): void {
    const line = String(this.#held.length === 1 ? this.#held[0] : Buffer.concat(this.#held));
    this.#held = [];
    this.#size = 0;
    if (line !== "") this.#onLine(line);
  }

  #hold(part: Buffer): void {
    this.#size += part.length;
    if (this.#size <= LIMITS.lineBytes) this.#held.push(part);
    else {
      this.#held = [];
      this.#onTooLong();
    }
  }
}
