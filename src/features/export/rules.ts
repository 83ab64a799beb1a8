// The scrubbing rules that hold on any machine, and the scrubber that replaces what a rule finds with a mark. The rules
// for this machine's own names and secrets are in known.ts.

export type ScrubKind = "path" | "user" | "machine" | "email" | "url" | "secret" | "prompt" | "pattern";

export interface ScrubRule {
  kind: ScrubKind;
  /** A string is matched literally. A pattern must have the `g` flag. */
  find: string | RegExp;
  /** The replacement. It has no space, since reports take a command's first word for its name. */
  mark: string;
}

/** A pattern for "not right after one of these characters", unless that ends a JSON, URL or colour escape. */
export const notAfter = (characters: string): string =>
  String.raw`(?:(?<![${characters}])|(?<=\\[nrt]|%[0-9A-F]{2}|\[[\d;]{0,12}m))`;

export const PATH_START = String.raw`(?:${notAfter(String.raw`\w.~\]-`)}|(?<=\s-[A-Za-z]))`;
export const PATH_END = String.raw`(?![\w-]|\.\w)`;

const SEGMENT = String.raw`[\p{L}\p{N}_@$+-]+(?:\.[\p{L}\p{N}_@$+-]+)*`;
/** A Windows account's name may have spaces, so only the next separator shows where it ends. */
const WINDOWS_NAME = String.raw`(?:${SEGMENT}(?:[ ']${SEGMENT}){1,3}(?=[\\/])|${SEGMENT})`;
const DRIVE = String.raw`(?:[A-Za-z]:|${PATH_START}(?:/mnt|/cygdrive)?/[a-z])[\\/]+`;

const KEY_SHAPES = [
  String.raw`sk-(?:ant|proj|or|svcacct|admin)-[\w-]{8,}`,
  String.raw`(?:sk|xai)-(?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]+`,
  String.raw`[sr]k_(?:live|test)_\w{10,}`,
  "(?:gh[pousr]|npm|hf|gsk)_[A-Za-z0-9]{20,}",
  String.raw`github_pat_\w{20,}`,
  String.raw`(?:glpat-|pypi-AgE|ya29\.|AIza)[\w-]{20,}`,
  String.raw`xox[a-z]-[\w-]{10,}`,
  "(?:AKIA|ASIA)[A-Z0-9]{16}",
  String.raw`(?<![_-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`,
];

const PRIVATE_HOST = [
  String.raw`(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d{1,3}\.\d{1,3}`,
  String.raw`[\w.-]{1,200}\.(?:internal|local|lan|corp|intranet|home\.arpa|ts\.net)`,
].join("|");

const rule = (kind: ScrubKind, mark: string, source: string, flags = ""): ScrubRule => ({
  kind,
  mark,
  find: new RegExp(source, `g${flags}`),
});

const secret = (source: string, flags = ""): ScrubRule => rule("secret", "[secret]", source, flags);

/** These rules hold on any machine, so they also serve for results that were made on another. */
export const GENERIC_RULES: readonly ScrubRule[] = [
  rule("path", "[home]", String.raw`${DRIVE}(?:[Uu]sers|Documents and Settings)[\\/]+${WINDOWS_NAME}`, "u"),
  rule("path", "[home]", `${PATH_START}(?:/var|/usr|/export|/System/Volumes/Data)?/(?:home|Users)/${SEGMENT}`, "u"),
  rule("path", "[home]", `${PATH_START}(?:/var)?/root${PATH_END}`),
  rule("path", "[tmp]", String.raw`${PATH_START}(?:/private)?/var/folders/[\w+-]+/[\w+-]+(?:/[TC]${PATH_END})?`),
  rule("path", "[tmp]", `${PATH_START}(?:/private)?(?:/var)?/tmp(?:/${SEGMENT}(?=/)|${PATH_END})`, "u"),
  rule("path", "[tmp]", String.raw`${DRIVE}(?:Windows[\\/]+)?Temp${PATH_END}`, "i"),
  // The domain's last part tells an address from `left-pad@1.3.0` and `logo@2x.png`.
  rule(
    "email",
    "[email]",
    String.raw`${notAfter(String.raw`\p{L}\p{N}_.+-`)}(?!(?<=\\)[nrt])[\p{L}\p{N}_.+-]{1,64}(?:@|%40)(?!\dx\.)(?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}{2,24}`,
    "u",
  ),
  rule("url", "[url]", String.raw`(?<=://|@)(?:${PRIVATE_HOST})${PATH_END}(?::\d+)?`, "i"),
  rule("url", "[url]", String.raw`(?<=\b(?:E[A-Z_]{4,14}|tcp) )(?:${PRIVATE_HOST})${PATH_END}(?::\d+)?`),
  // An entry of `sandbox.network` or of `blocked` is an address with nothing around it.
  rule("url", "[url]", String.raw`^(?:${PRIVATE_HOST})(?::\d+)?$`, "i"),
  secret(String.raw`(?<=(?:api[_-]?key|[_-]token|secret|password)\\?": ?\\?"|api-key: )[^\s"\\$]{6,}`, "i"),
  secret(`${notAfter("A-Za-z0-9")}(?:${KEY_SHAPES.join("|")})`),
  secret("-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|$)", "s"),
  // A URL's password may hold a slash or an at sign, and its path may hold an at sign.
  secret(String.raw`(?<=://)(?:[^\s/:"']*:(?!\d+/)[^\s"']{0,300}|[^\s/"']{1,300})(?=@)`),
  secret(String.raw`(?<=\bBearer )(?=[\w.~+/=-]{0,80}\d)[\w.~+/=-]{12,}`),
  secret(String.raw`(?<=authorization\\?["']?: ?\\?["']?(?:basic|bearer|token) )[\w.~+/=-]{6,}`, "i"),
  secret(String.raw`(?<=[?&][\w-]{0,30}(?:key|token|secret|password|signature|sig|auth)=)[^\s&"'\\]+`, "i"),
  secret(
    String.raw`(?<=(?:api[_-]?key|[_-]token|secret(?:_access_key|_key)?|password|passwd)=\\?["']?|--(?:api-key|token|password) )[^\s&"'\\$-][^\s&"'\\]{5,}`,
    "i",
  ),
];

/** Replaces what the rules find, and counts it. Every rule sees the original text, so none matches another's mark. */
export class TextScrubber {
  readonly counts: Partial<Record<ScrubKind, number>> = {};
  /** The rules that have found something. */
  readonly used = new Set<ScrubRule>();
  readonly #selectRules: (text: string) => readonly ScrubRule[];
  readonly #seen = new Map<string, Span[]>();

  constructor(rules: readonly ScrubRule[]) {
    this.#selectRules = indexRules(rules);
  }

  hits(text: string): boolean {
    return this.#findSpans(text).length > 0;
  }

  scrub(text: string): string {
    let [scrubbed, done] = ["", 0];
    for (const { start, end, by } of this.#findSpans(text)) {
      const { kind, mark } = by;
      this.used.add(by);
      // Where two matches overlap, both are replaced by the first one's mark.
      if (start >= done) {
        scrubbed += text.slice(done, start) + mark;
        this.counts[kind] = (this.counts[kind] ?? 0) + 1;
      }
      done = Math.max(done, end);
    }
    return scrubbed + text.slice(done);
  }

  #findSpans(text: string): Span[] {
    const spans =
      this.#seen.get(text) ??
      this.#selectRules(text)
        .flatMap((one) => matchRule(one, text))
        .sort((a, b) => a.start - b.start || b.end - a.end);
    // Short strings are cached, because records repeat them thousands of times.
    if (text.length <= 200) this.#seen.set(text, spans);
    return spans;
  }
}

type Span = { by: ScrubRule; start: number; end: number };

function matchRule(by: ScrubRule, text: string): Span[] {
  const { find } = by;
  const spans: Span[] = [];
  if (typeof find === "string") {
    for (let at = text.indexOf(find); at >= 0; at = text.indexOf(find, at + find.length))
      spans.push({ by, start: at, end: at + find.length });
  } else {
    for (const { 0: found, index } of text.matchAll(find))
      if (found) spans.push({ by, start: index, end: index + found.length });
  }
  return spans;
}

/** The index is keyed by this many leading characters. A prompt that is shorter never becomes a rule. */
const PREFIX_LENGTH = 16;
/** With fewer rules than this, trying them all is quicker than walking through a long text. */
const MIN_INDEXED_RULES = 200;

/**
 * Returns a function that lists, in their order, the rules that could find something in a text. Every prompt is a rule,
 * so without this index the time of `export` would grow with the square of the cases: by seconds at 5,000 cases.
 */
function indexRules(rules: readonly ScrubRule[]): (text: string) => readonly ScrubRule[] {
  if (rules.length < MIN_INDEXED_RULES) return () => rules;
  const always: number[] = [];
  const lengthsByPrefix = new Map<string, Set<number>>();
  const byText = new Map<string, number[]>();
  for (const [index, { find }] of rules.entries()) {
    if (typeof find !== "string" || find.length < PREFIX_LENGTH) always.push(index);
    else {
      const prefix = find.slice(0, PREFIX_LENGTH);
      lengthsByPrefix.set(prefix, (lengthsByPrefix.get(prefix) ?? new Set<number>()).add(find.length));
      byText.set(find, [...(byText.get(find) ?? []), index]);
    }
  }
  return (text) => {
    const found = new Set(always);
    for (let at = 0; at + PREFIX_LENGTH <= text.length; at++)
      for (const length of lengthsByPrefix.get(text.slice(at, at + PREFIX_LENGTH)) ?? [])
        for (const index of byText.get(text.slice(at, at + length)) ?? []) found.add(index);
    return [...found].sort((a, b) => a - b).map((index) => rules[index] as ScrubRule);
  };
}
