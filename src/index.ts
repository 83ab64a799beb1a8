// The typed API. All that the CLI does, a program can do.

export { type CalibrateOptions, calibrate } from "./batch/calibrate.ts";
export { type Diagnosis, diagnose, type HostDiagnosis } from "./batch/doctor.ts";
export type { BatchResult } from "./batch/finish.ts";
export type { Estimate } from "./batch/forecast/estimate.ts";
export { type Forecast, forecastOf } from "./batch/forecast/index.ts";
export type { Detectable, Reach } from "./batch/forecast/reach.ts";
export { renderHtml } from "./batch/html-report.ts";
export { labelSheet, type OpenQuestion, openQuestions } from "./batch/label-sheet.ts";
export type { Progress, Stop } from "./batch/progress.ts";
export { type ChangedVerdict, type Rescored, type RescoreOptions, rescore } from "./batch/rescore.ts";
export { type RunOptions, runTrial, type Spending } from "./batch/run.ts";
export { readTimeline } from "./batch/timeline.ts";
export { type ValidateOptions, type Validation, validateTrial } from "./batch/validate/index.ts";
export type { TaskValidation, Tried } from "./batch/validate/task.ts";
export { type Exported, type ExportOptions, exportBundle } from "./bundle/export.ts";
export { type Verification, verifyBundle } from "./bundle/verify.ts";
export { type CheckOptions, checkSkills } from "./check/index.ts";
export type { ListingStatus, Severity } from "./check/model.ts";
export type { CheckReport, HostResult, HostSummary, ReportedFinding, SkillResult } from "./check/result.ts";
export { sarifOf } from "./check/sarif.ts";
export { renderCheck } from "./check/terminal.ts";
export { type Compared, type CompareOptions, compareInputs, renderCompared } from "./compare/index.ts";
export type { ArmPair } from "./compare/sides.ts";
export type {
  Abilities,
  Host,
  Launch,
  LaunchPlugin,
  LaunchSpec,
  Listed,
  Login,
  OwnHome,
  Route,
  Transcripts,
  User,
} from "./hosts/host.ts";
export { allHosts, registerHost } from "./hosts/registry.ts";
export type { Ambient, AmbientSpec, RoleHome } from "./hosts/role.ts";
export type { SavedEvent, SavedFile, SavedReader, SavedSessions, SessionMark } from "./hosts/saved.ts";
export type { ParserTraits, PluginTraits, SkillTraits } from "./hosts/skill-traits.ts";
export { type Initialized, type InitOptions, initTrial } from "./init/index.ts";
export type { LibraryOptions } from "./library/access.ts";
export { type AmbientPrompt, type PromptOptions, skillPrompt } from "./library/ambient.ts";
export { type GotSkill, getSkill, listSkills, type SkillListing, type SkillLog, skillLog } from "./library/browse.ts";
export type { SkillSelection } from "./library/candidates.ts";
export type { SkillVersion } from "./library/history.ts";
export type { LaunchEnd } from "./library/launch/command.ts";
export { type LaunchOptions, launchHost } from "./library/launch/index.ts";
export { addSkills, type Published, type PublishOptions, restoreSkill, updateSkill } from "./library/publish.ts";
export { editRole, type RoleListing, type RoleOptions } from "./library/roles.ts";
export { holdHome, type Release } from "./library/sync/locks.ts";
export type { SyncResult } from "./library/sync/result.ts";
export { type SyncOptions, syncSkills } from "./library/sync/sync.ts";
export type { Dimension } from "./model/check.ts";
export { BlockedError, InputError, type Problem, RefusedError } from "./model/errors.ts";
export type { Action, CallOutcome, Fault, FaultKind, HostEvent, Tokens } from "./model/event.ts";
export type { Places } from "./model/job.ts";
export type { Fields } from "./model/json.ts";
export type { Gate, Hypothesis, Scope } from "./model/measure.ts";
export type { CheckResult, RunError, RunRecord, SkillUse, Spend, Status, Usage, Verdict } from "./model/record.ts";
export type { Dialect, ToolCall, WireName } from "./model/script.ts";
export type { Hook, HookEvent, HostEntry, McpServer, Price, Trial } from "./model/trial.ts";
export { type QueueOptions, runQueued } from "./queue/coordinator.ts";
export { serveQueue } from "./queue/worker.ts";
export type { WorkerOptions } from "./queue/worker-options.ts";
export { type CalibrationReport, renderCalibration } from "./report/calibration.ts";
export type { Comparison } from "./report/comparisons.ts";
export { renderCsv } from "./report/csv.ts";
export type { GateResult, GateState } from "./report/gates.ts";
export { renderJunit } from "./report/junit.ts";
export type { Ladder, Rung } from "./report/ladder.ts";
export { renderMarkdown } from "./report/markdown.ts";
export type { RegistrationSummary } from "./report/registration.ts";
export type { CellSummary, Row } from "./report/rows.ts";
export { type Summary, summarize } from "./report/summary.ts";
export { renderTerminal, type TerminalOptions } from "./report/terminal.ts";
export type { Timeline, TimelineCall, TimelineTurn } from "./report/timeline/model.ts";
export { renderTimeline } from "./report/timeline/terminal.ts";
export type { Calibration } from "./results/calibration.ts";
export type { Manifest } from "./results/manifest.ts";
export { type Results, readResults } from "./results/read.ts";
export type { SkillFile } from "./skill/skill-file.ts";
export type { Effect } from "./stats/effect.ts";
export type { Interval, Rate } from "./stats/rate.ts";
export type { LineReader } from "./trace/builder.ts";
export { type Imported, type ImportOptions, importTrial, type Uncarried } from "./trial/formats/index.ts";
export { type Grant, listGrants } from "./trial/grants.ts";
export type { TrialSource } from "./trial/open.ts";
export { type Outline, outlineOf } from "./trial/outline.ts";
export { type Plan, type PlanOptions, planTrial } from "./trial/plan.ts";
export { amendTrial, registerTrial, type Standing, standingOf } from "./trial/registration/index.ts";
export { type TrialFile, trialJsonSchema } from "./trial/schema/trial.ts";
export { type TuneOptions, tune } from "./tune/index.ts";
export type { TuneProgress } from "./tune/laboratory.ts";
export type { TuneOverview } from "./tune/overview.ts";
export type { Tuned } from "./tune/result.ts";
export type { Candidate } from "./tune/screen.ts";
export type { SearchResult } from "./tune/search.ts";
export { renderTuned } from "./tune/terminal.ts";
export { caseFromRun, caseFromSession, type DraftCase, renderCase } from "./usage/as-case.ts";
export { readUsage, type SkillUsage, type SkipCause, type UsageOptions, type UsageReport } from "./usage/index.ts";
export type { InstalledSkill } from "./usage/installed.ts";
export { renderUsage } from "./usage/terminal.ts";
