import { type Diagnosis, diagnose } from "../batch/doctor.ts";
import { hostNamed } from "../hosts/registry.ts";
import { type Paint, painter, table } from "../report/table.ts";
import { answer, EXIT, hasColour, json } from "./output.ts";

export async function doctor(flags: { json?: boolean }): Promise<void> {
  const diagnosis = await diagnose();
  answer(flags.json ? json(diagnosis) : render(diagnosis));
  process.exitCode = canRehearse(diagnosis) ? EXIT.ok : EXIT.incomplete;
}

/** A missing login or host leaves rehearsals and the other hosts working. These leave nothing. */
function canRehearse({ git, sandbox, hosts }: Diagnosis): boolean {
  return git.found && sandbox.name !== null && hosts.some(({ version }) => version);
}

function conclusion(diagnosis: Diagnosis): string {
  if (diagnosis.ready) return "Ready for a trial. Logins are found, not tried.";
  return canRehearse(diagnosis)
    ? "Ready for check and run --rehearse. A real trial also needs a login."
    : "Not ready for a trial or a rehearsal. Until then, check predicts from static rules.";
}

function absent({ hosts }: Diagnosis, paint: Paint): string[] {
  const missing = hosts.filter(({ installed }) => !installed);
  if (missing.length === 0) return [];
  const lead = missing.length < hosts.length ? "One host is enough. To add another:" : "Install one host:";
  const rows = missing.map(({ name, title }) => [paint(title), paint(hostNamed(name).install)]);
  return ["", lead, ...table(rows).map((line) => `  ${line}`)];
}

function render(diagnosis: Diagnosis): string {
  const { hosts, sandbox, git } = diagnosis;
  const paint = painter(hasColour(process.stdout));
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
    ...table([["host", "version", "login"].map((text) => paint(text, "bold")), ...rows]),
    "",
    `Sandbox: ${sandbox.name ? paint(`${sandbox.name}, proved with a probe file`, "green") : paint("none that works", "red")}`,
    ...fixes.flatMap((fix) => ["", paint(fix)]),
    ...absent(diagnosis, paint),
    "",
    conclusion(diagnosis),
    "",
  ].join("\n");
}
