// The typed API. All that the CLI does, a program can do.

export { type CalibrateOptions, calibrate } from "./batch/calibrate.ts";
export { type Diagnosis, diagnose, type HostDiagnosis } from "./batch/doctor.ts";
export { labelSheet, type OpenQuestion, openQuestions } from "./batch/label-sheet.ts";
export type { Progress, Stop } from "./batch/progress.ts";
export { type Changed, type Rescored, type RescoreOptions, rescore } from "./batch/rescore.ts";
export { type BatchResult, type RunOptions, runTrial } from "./batch/run.ts";
export { type CheckOptions, checkSkills } from "./check/index.ts";
export type { CheckReport, HostResult, ReportedFinding, SkillResult } from "./check/result.ts";
export { checkSarif } from "./check/sarif.ts";
export { renderCheck } from "./check/terminal.ts";
export type { Abilities, Host, Launch, LaunchSpec, Listed, Login, OwnHome, Transcripts, User } from "./hosts/host.ts";
export { allHosts, registerHost } from "./hosts/registry.ts";
export { BlockedError, InputError, type Problem } from "./model/errors.ts";
export type { Action, Event, Fault } from "./model/event.ts";
export type { CheckResult, RunError, RunRecord, SkillUse, Spend, Status, Usage, Verdict } from "./model/record.ts";
export type { Dialect, ToolCall } from "./model/script.ts";
export { type CalibrationReport, renderCalibration } from "./report/calibration.ts";
export { type CellSummary, type Row, type Summary, summarize } from "./report/summary.ts";
export { renderTerminal, type TerminalOptions } from "./report/terminal.ts";
export type { Calibration } from "./results/calibration.ts";
export { type Results, readResults } from "./results/read.ts";
export type { Interval, Rate } from "./stats/rate.ts";
export type { LineReader } from "./trace/builder.ts";
export type { TrialSource } from "./trial/load.ts";
export { type Outline, outline } from "./trial/outline.ts";
export { type Plan, type PlanOptions, planTrial } from "./trial/plan.ts";
export { type TrialFile, trialJsonSchema } from "./trial/schema/trial.ts";
