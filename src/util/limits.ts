// The limits on the size of inputs and outputs. docs/reference/safety.md lists them.

const MB = 1024 * 1024;

export const LIMITS = {
  trialFileBytes: 2 * MB,
  caseLinesBytes: 32 * MB,
  yamlTokens: 400_000,
  yamlDepth: 64,
  /** The size of a YAML document once its aliases are written out. */
  yamlExpandedBytes: 16 * MB,
  runs: 1_000_000,
  timeoutSeconds: 86_400,
  snapshotFiles: 500_000,
  /** SKILL.md, and each page that is matched against what the model saw. */
  documentBytes: 2 * MB,
  lineBytes: 16 * MB,
  /** A run's stream and transcripts together. */
  outputBytes: 64 * MB,
  outputLines: 250_000,
  /** One request to a model or one response, decompressed. */
  bodyBytes: 64 * MB,
  /** The requests that one run may send to its models. */
  requests: 300,
  stderrBytes: 1 * MB,
  stderrLines: 20_000,
  /** The changed files that a run's evidence keeps. The rest are listed by name. */
  changeBytes: 64 * MB,
  /** How much of a command's output is kept, counted from its end. */
  commandOutputBytes: MB / 4,
  /** A command's JUnit reports together. */
  reportBytes: 32 * MB,
  /** A transcript that is one JSON document, and so is held whole. */
  exportBytes: 64 * MB,
  /** Through a queue: one skill or workspace, and one attempt's evidence or a batch's jobs. */
  queuedInputBytes: 8192 * MB,
  queuedEvidenceBytes: 256 * MB,
  /** What the evidence keeps of the calls of a run's mocks, and of one request's body. */
  mockLogBytes: 16 * MB,
  mockBodyBytes: 1 * MB,
  tableBytes: 32 * MB,
  /** The replies of one conversation, and how much of its chat the simulated user is shown. */
  replies: 100,
  chatCharacters: 100_000,
  /** What the judge is shown of one run: all of it, one call or output of its trace, and its source files. */
  judgeCharacters: 200_000,
  judgeStepCharacters: 4000,
  judgeFiles: 50,
  /** The images that the judge is shown of one run: how many, the size of each, and of all together. */
  judgeImages: 20,
  judgeImageBytes: 5 * MB,
  judgeImagesBytes: 10 * MB,
  /** Reading one Office document or PDF: its XML once unpacked, its text, and the time and memory that it may take. */
  officeXmlBytes: 64 * MB,
  extractedCharacters: 16 * MB,
  extractSeconds: 20,
  extractMemoryBytes: 1024 * MB,
  /** After this long, no more of one check's documents are begun. */
  extractAllSeconds: 60,
} as const;

export function formatMegabytes(bytes: number): string {
  return `${Math.round(bytes / MB)} MB`;
}
