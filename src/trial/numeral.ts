/** A number that does not print as it was written, such as `1.10` or `007`. Only its key says which is meant. */
export class Numeral {
  readonly written: string;
  readonly #value: number;

  constructor(written: string, value: number) {
    this.written = written;
    this.#value = value;
  }

  toJSON(): number {
    return this.#value;
  }
}
