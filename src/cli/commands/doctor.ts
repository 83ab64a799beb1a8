// `skilltrial doctor`: shows which hosts, logins and sandbox work on this machine, and how to fix the rest.
import type { Command } from "commander";
import type { Diagnosis, Host } from "../../index.ts";
import { formatTable, makePainter, type Paint } from "../../report/table.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { formatExamples, JSON_FLAG } from "../flags.ts";
import { EXIT, formatJson, hasColour, printResult } from "../output.ts";

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("show which hosts, logins and sandbox work on this machine")
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText("after", formatExamples("doctor"))
    .action(async (flags) => {
      const { diagnose } = await import("../../features/doctor/index.ts");
      const { allHosts } = await import("../../hosts/registry.ts");
      const diagnosis = await diagnose();
      printResult(flags.json ? formatJson(diagnosis) : renderDiagnosis(diagnosis, allHosts()));
      process.exitCode = canRehearse(diagnosis) ? EXIT.ok : EXIT.incomplete;
    });
}

/** A rehearsal needs git, a sandbox and one host that starts. It needs no login. */
function canRehearse({ git, sandbox, hosts }: Diagnosis): boolean {
  return git.found && sandbox.name !== null && hosts.some(({ version }) => version);
}

function describeReadiness(diagnosis: Diagnosis): string {
  if (diagnosis.ready) return "Ready for a trial. Logins are found, not tried.";
  return canRehearse(diagnosis)
    ? "Ready for check and run --rehearse. A real trial also needs a login."
    : "Not ready for a trial or a rehearsal. Until then, check predicts from static rules.";
}

function describeMissingHosts({ hosts }: Diagnosis, known: readonly Host[], paint: Paint): string[] {
  const missing = known.filter((host) => hosts.some(({ name, installed }) => name === host.name && !installed));
  if (missing.length === 0) return [];
  const lead = missing.length < hosts.length ? "One host is enough. To add another:" : "Install one host:";
  const rows = missing.map(({ title, install }) => [paint(title), paint(install)]);
  return ["", lead, ...formatTable(rows).map((line) => `  ${line}`)];
}

function renderDiagnosis(diagnosis: Diagnosis, known: readonly Host[]): string {
  const { hosts, sandbox, git } = diagnosis;
  const paint = makePainter(hasColour());
  const rows = hosts.map(({ name, installed, version, tested_version, login }) => [
    paint(name),
    version
      ? paint(`${version} (${version === tested_version ? "tested" : `not tested; we tested ${tested_version}`})`)
      : paint(installed ? "does not start" : "not found", "yellow"),
    login ? paint(login) : paint(version ? "none" : "-", version ? "yellow" : undefined),
  ]);
  const fixes = [
    ...hosts.flatMap(({ title, installed, fixes }) => (installed ? fixes.map((fix) => `${title}: ${fix}`) : [])),
    ...[sandbox.fix, git.fix].flatMap((fix) => fix ?? []),
  ];
  return [
    ...formatTable([["host", "version", "login"].map((text) => paint(text, "bold")), ...rows]),
    "",
    `Sandbox: ${sandbox.name ? paint(`${sandbox.name}, proved with a probe file`, "green") : paint("none that works", "red")}`,
    ...fixes.flatMap((fix) => ["", paint(fix)]),
    ...describeMissingHosts(diagnosis, known, paint),
    "",
    describeReadiness(diagnosis),
    "",
  ].join("\n");
}
