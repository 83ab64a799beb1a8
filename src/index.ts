// The typed API. All that the CLI does, a program can do.

export type { Answer } from "./analysis/answer-words.ts";
export type { Comparison } from "./analysis/comparisons.ts";
export type { FlatCase } from "./analysis/flat-cases.ts";
export type { GateResult, GateState } from "./analysis/gates.ts";
export type { Ladder } from "./analysis/ladder/index.ts";
export type { Rung } from "./analysis/ladder/rung.ts";
export type { Preference } from "./analysis/preferences.ts";
export type { RegistrationSummary } from "./analysis/registration.ts";
export type { CellSummary, Row } from "./analysis/rows.ts";
export type { SkillRow, Theft } from "./analysis/skills.ts";
export type { ArmStop, Stopping } from "./analysis/stopping.ts";
export { type Summary, summarize } from "./analysis/summary.ts";
export type { BatchResult } from "./batch/finish.ts";
export type { Estimate } from "./batch/forecast/estimate.ts";
export { type Forecast, forecastOf } from "./batch/forecast/index.ts";
export type { Detectable, Reach } from "./batch/forecast/power.ts";
export { type Proposal, type ProposalOptions, proposeTrial } from "./batch/forecast/proposal.ts";
export type { HostQuote, Quote } from "./batch/forecast/quote.ts";
export type { Progress, Stop } from "./batch/progress.ts";
export { type RunOptions, runTrial, type Spending } from "./batch/run.ts";
export { type AblateOptions, type AblateProgress, ablate } from "./features/ablate/index.ts";
export type { Ablated, AblatedPart, TrimmedTest } from "./features/ablate/result.ts";
export { renderAblated } from "./features/ablate/terminal.ts";
export { type Compared, type CompareOptions, compareInputs, renderCompared } from "./features/compare/index.ts";
export type { ArmPair } from "./features/compare/sides.ts";
export { type Diagnosis, diagnose, type HostDiagnosis } from "./features/doctor/index.ts";
export { type Exported, type ExportOptions, exportBundle } from "./features/export/export.ts";
export { type Verification, verifyBundle } from "./features/export/verify.ts";
export { type RunFiles, type RunFilesOptions, writeRunFiles } from "./features/files/index.ts";
export { type Initialized, type InitOptions, initTrial } from "./features/init/index.ts";
export type { LibraryOptions } from "./features/library/access.ts";
export { type AmbientPrompt, type PromptOptions, skillPrompt } from "./features/library/ambient.ts";
export {
  type GotSkill,
  getSkill,
  listSkills,
  type SkillListing,
  type SkillLog,
  skillLog,
} from "./features/library/browse.ts";
export type { SkillSelection } from "./features/library/candidates.ts";
export type { SkillVersion } from "./features/library/history.ts";
export type { LaunchEnd } from "./features/library/launch/command.ts";
export { type LaunchOptions, launchHost } from "./features/library/launch/index.ts";
export {
  addSkills,
  type Published,
  type PublishOptions,
  restoreSkill,
  updateSkill,
} from "./features/library/publish.ts";
export { editRole, type RoleListing, type RoleOptions } from "./features/library/roles.ts";
export { holdHome, type Release } from "./features/library/sync/locks.ts";
export type { SyncResult } from "./features/library/sync/result.ts";
export { type SyncOptions, syncSkills } from "./features/library/sync/sync.ts";
export type { HookCost, HostCost, SimilarPair, SkillCost, TextCost } from "./features/lint/cost/result.ts";
export { type CheckOptions, checkSkills } from "./features/lint/index.ts";
export type { CheckReport, HostResult, HostSummary, ReportedFinding, SkillResult } from "./features/lint/result.ts";
export { sarifOf } from "./features/lint/sarif.ts";
export { renderCheck } from "./features/lint/terminal.ts";
export { type QueueOptions, runQueued } from "./features/queue/coordinator.ts";
export { serveQueue } from "./features/queue/worker.ts";
export type { WorkerOptions } from "./features/queue/worker-options.ts";
export { type CalibrateOptions, calibrate } from "./features/rescore/calibrate.ts";
export { type CalibrationReport, renderCalibration } from "./features/rescore/calibration-report.ts";
export { type ChangedVerdict, type Rescored, type RescoreOptions, rescore } from "./features/rescore/index.ts";
export { labelSheet, type OpenQuestion, openQuestions } from "./features/rescore/label-sheet.ts";
export type { TuneProgress } from "./features/tune/backend.ts";
export { type TuneOptions, tune } from "./features/tune/index.ts";
export type { TuneOverview } from "./features/tune/overview.ts";
export type { Tuned } from "./features/tune/result.ts";
export type { Candidate } from "./features/tune/screen.ts";
export type { SearchResult } from "./features/tune/search.ts";
export { renderTuned } from "./features/tune/terminal.ts";
export { caseFromRun, caseFromSession, type DraftCase, renderCase } from "./features/usage/as-case.ts";
export {
  readUsage,
  type SkillUsage,
  type SkipCause,
  type UsageOptions,
  type UsageReport,
} from "./features/usage/index.ts";
export type { InstalledSkill } from "./features/usage/installed.ts";
export { renderUsage } from "./features/usage/terminal.ts";
export { type ValidateOptions, type Validation, validateTrial } from "./features/validate/index.ts";
export type { TaskValidation, Tried } from "./features/validate/task.ts";
export type {
  Abilities,
  Host,
  Launch,
  LaunchImage,
  LaunchPlugin,
  LaunchSpec,
  Listed,
  Login,
  OwnHome,
  Route,
  Transcripts,
  User,
} from "./hosts/host.ts";
export type { ParserTraits, PluginTraits, SkillTraits } from "./hosts/listing-rules.ts";
export { allHosts, registerHost } from "./hosts/registry.ts";
export type { Ambient, AmbientSpec, RoleHome } from "./hosts/role.ts";
export type { SavedEvent, SavedFile, SavedReader, SavedSessions, SessionMark } from "./hosts/sessions.ts";
export type { ListingStatus, Severity } from "./listing/model.ts";
export type { Dimension } from "./model/check.ts";
export type { Action, CallOutcome, Fault, FaultKind, HostEvent, Tokens } from "./model/event.ts";
export type { Places } from "./model/job.ts";
export type { Gate, Hypothesis, Scope } from "./model/measure.ts";
export type { McpServer } from "./model/mocks.ts";
export type { CheckResult, RunError, RunRecord, SkillUse, Spend, Status, Usage, Verdict } from "./model/record.ts";
export type { Dialect, ToolCall, WireName } from "./model/script.ts";
export type { Hook, HookEvent, HostEntry, Price, Since, Trial } from "./model/trial.ts";
export { renderCsv } from "./report/csv.ts";
export { renderHtml } from "./report/html/write.ts";
export { renderJunit } from "./report/junit.ts";
export { renderMarkdown } from "./report/markdown.ts";
export { renderTerminal, type TerminalOptions } from "./report/terminal.ts";
export type { Timeline, TimelineCall, TimelineTurn } from "./report/timeline/model.ts";
export { readTimeline } from "./report/timeline/read.ts";
export { renderTimeline } from "./report/timeline/terminal.ts";
export type { Calibration } from "./results/calibration.ts";
export type { BatchReuse, Manifest } from "./results/manifest.ts";
export { type Results, readResults } from "./results/read.ts";
export type { SkillFile } from "./skill/skill-file.ts";
export type { Effect } from "./stats/effect.ts";
export type { Interval, Rate } from "./stats/rate.ts";
export type { LineReader } from "./trace/builder.ts";
export { type Grant, listGrants } from "./trial/grants.ts";
export { type Imported, type ImportOptions, importTrial, type Uncarried } from "./trial/import/index.ts";
export type { TrialSource } from "./trial/open.ts";
export { type Outline, outlineOf } from "./trial/outline.ts";
export { type Plan, type PlanOptions, planTrial } from "./trial/plan.ts";
export { amendTrial, registerTrial, type Standing, standingOf } from "./trial/registration/index.ts";
export { type TrialFile, trialJsonSchema } from "./trial/schema/trial.ts";
export { BlockedError, InputError, type Problem, RefusedError } from "./util/errors.ts";
export type { Fields } from "./util/json.ts";
