import { type Diagnosis, diagnose } from "../batch/doctor.ts";
import { painter, table } from "../report/table.ts";
import { answer, EXIT, hasColour, json } from "./output.ts";

export async function doctor(flags: { json?: boolean }): Promise<void> {
  const diagnosis = await diagnose();
  answer(flags.json ? json(diagnosis) : render(diagnosis));
  // A missing login or host leaves rehearsals and the other hosts working. These leave nothing.
  const isBroken = !diagnosis.git.found || !diagnosis.sandbox.name || diagnosis.hosts.every(({ version }) => !version);
  process.exitCode = isBroken ? EXIT.incomplete : EXIT.ok;
}

function render({ hosts, sandbox, git, ready }: Diagnosis): string {
  const paint = painter(hasColour(process.stdout));
  const rows = hosts.map(({ name, installed, version, tested_version, login }) => [
    paint(name),
    version
      ? paint(`${version} (${version === tested_version ? "tested" : `not tested; we tested ${tested_version}`})`)
      : paint(installed ? "does not start" : "not found", "yellow"),
    login ? paint(login) : paint(version ? "none" : "-", version ? "yellow" : undefined),
  ]);
  const fixes = [
    ...hosts.flatMap(({ title, fixes }) => fixes.map((fix) => `${title}: ${fix}`)),
    ...[sandbox.fix, git.fix].flatMap((fix) => fix ?? []),
  ];
  return [
    ...table([["host", "version", "login"].map((text) => paint(text, "bold")), ...rows]),
    "",
    `Sandbox: ${sandbox.name ? paint(`${sandbox.name}, proved with a probe file`, "green") : paint("none that works", "red")}`,
    ...fixes.flatMap((fix) => ["", paint(fix)]),
    "",
    ready
      ? "Ready for a trial. Logins are found, not tried."
      : "Not ready for a trial. A rehearsal (run --rehearse) needs no login.",
    "",
  ].join("\n");
}
