// Parses a model's response from its bytes as they arrive: server-sent events, one JSON object, or an array of them.
import type { IncomingHttpHeaders } from "node:http";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { type Fields, isFields, parseJson } from "../util/json.ts";
import { findError, parseFault, parseRetryAfter } from "./errors.ts";
import type { Outcome, ResponseCollector, WireFormat, WireResponse } from "./format.ts";
import { buildOutcome, excerpt } from "./outcomes.ts";

/** How many characters of a body are kept, to quote if it cannot be parsed. */
const OPENING_LENGTH = 2000;
const QUOTE_LENGTH = 200;

/** Matches the start of a body that may yet turn out to be of the format. */
const PLAUSIBLE_OPENING = /^($|\[?\s*(\{\s*("|$)|$)|:|(data|event|id|retry):)/;

export class ResponseParser {
  readonly #format: WireFormat;
  readonly #collector: ResponseCollector;
  readonly #decoder = new TextDecoder();
  readonly #objects = new ObjectSplitter((source) => this.#add(source));
  readonly #events = createParser({
    onEvent: (event) => this.#addEvent(event),
    // Gemini writes an error into a stream as bare JSON, whose lines are not fields of an event.
    onError: ({ line }) => this.#objects.feed(line ?? ""),
  });
  #status = 200;
  #headers: IncomingHttpHeaders = {};
  #at = Date.now();
  #opening = "";
  #error: Fields | null = null;
  /** The first event whose JSON was broken. Part of the reply is lost with it. */
  #broken: string | null = null;
  /** Whether an event of the format has come. */
  #hasBegun = false;
  #hasForeignEvent = false;
  #isDone = false;

  constructor(format: WireFormat) {
    this.#format = format;
    this.#collector = format.collectResponse();
  }

  head(status: number, headers: IncomingHttpHeaders): void {
    this.#status = status;
    this.#headers = headers;
    this.#at = Date.now();
  }

  /** `chunk` is decompressed, and may end anywhere. */
  push(chunk: Buffer): void {
    const decoded = this.#decoder.decode(chunk, { stream: true });
    const source = this.#opening ? decoded : decoded.trimStart();
    this.#opening += source.slice(0, OPENING_LENGTH - this.#opening.length);
    // The body decides, since the ChatGPT backend may stream with no content type.
    if (/^[[{]/.test(this.#opening)) this.#objects.feed(source);
    else this.#events.feed(source);
  }

  /** Whether the response's last event, and so its usage, has come. It may stay false if the provider gives no usage. */
  get isOver(): boolean {
    return this.#isDone || this.#error !== null || this.#collector.isOver;
  }

  /** Returns what has come so far, as if nothing more were to come. */
  read(): WireResponse {
    const collected = this.#collector.read();
    const status = this.#status >= 300 ? this.#status : null;
    const error = this.#error ?? (status === null ? null : { message: excerpt(this.#opening, QUOTE_LENGTH) });
    if (error) {
      const outcome = buildOutcome(parseFault(error, status, this.#headers, this.#at));
      return { ...collected, ...outcome, retryAfter: parseRetryAfter(error, this.#headers, this.#at) };
    }
    if (collected.ending === null || (collected.ending === "complete" && this.#broken !== null))
      return { ...collected, ...this.#explainFailure(), retryAfter: null };
    return { ...collected, retryAfter: null };
  }

  #explainFailure(): Outcome {
    const isForeign = !this.#hasBegun && (this.#hasForeignEvent || !PLAUSIBLE_OPENING.test(this.#opening));
    const garbage = this.#broken ?? (isForeign ? this.#opening : null);
    const message =
      garbage === null
        ? "The provider's response was cut off before it said why the reply had ended."
        : `The provider's response is not of the ${this.#format.name} format: "${excerpt(garbage, QUOTE_LENGTH)}". ` +
          "Check the provider's address, and any proxy on the way to it.";
    return buildOutcome({ kind: "provider", message });
  }

  #addEvent({ event, data }: EventSourceMessage): void {
    if (data.trim() === "[DONE]") this.#isDone = true;
    else if (data.trim() !== "" && !this.#add(data, event) && data.startsWith("{")) this.#broken ??= data;
  }

  /** Returns whether `source` is a JSON object. `name` is that of its event. */
  #add(source: string, name?: string): boolean {
    const parsed = parseJson(source);
    const event: Fields = isFields(parsed) ? parsed : { message: source };
    const isError = name === "error" || (this.#status >= 300 && isFields(parsed) && (event.message || event.detail));
    if (!this.isOver) this.#error = findError(event) ?? (isError ? event : null);
    if (this.#collector.add(name && !event.type ? { ...event, type: name } : event)) this.#hasBegun = true;
    else this.#hasForeignEvent = true;
    return isFields(parsed);
  }
}

/** Finds the outermost objects in JSON that arrives in pieces, so that each item of an array is read as it closes. */
class ObjectSplitter {
  readonly #onObject: (source: string) => void;
  #pending = "";
  #depth = 0;
  #isInString = false;
  #isEscaped = false;

  constructor(onObject: (source: string) => void) {
    this.#onObject = onObject;
  }

  feed(piece: string): void {
    let start = 0;
    for (let index = 0; index < piece.length; index++) {
      const character = piece[index];
      if (this.#isInString) {
        this.#isInString = this.#isEscaped || character !== '"';
        this.#isEscaped = !this.#isEscaped && character === "\\";
      } else if (character === "{") {
        if (this.#depth++ === 0) start = index;
      } else if (this.#depth > 0 && character === '"') {
        this.#isInString = true;
      } else if (this.#depth > 0 && character === "}" && --this.#depth === 0) {
        this.#onObject(this.#pending + piece.slice(start, index + 1));
        this.#pending = "";
      }
    }
    if (this.#depth > 0) this.#pending += piece.slice(start);
  }
}
