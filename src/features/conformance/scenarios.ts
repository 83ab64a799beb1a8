// Generates seeded scenarios for the differential. Nothing here says what a step ought to count as: the stand-in's log
// and the disk decide that.
import type { Script, Step } from "../../model/script.ts";
import { makeRandom, type Random } from "../../stats/random.ts";
import { SKILL } from "./fixture.ts";

const FILE = "{skill}/SKILL.md";
const shell = (...commands: string[]): Step[] => commands.map((command) => ({ shell: command }));

const READS: Step[] = [
  { load: SKILL },
  { load: SKILL },
  { read: FILE },
  ...shell(
    `cat ${FILE}`,
    "cd {skill} && cat SKILL.md",
    'd={skill}; cat "$d"/S*.md',
    `cat -n ${FILE} | head -40`,
    `tail -n 25 ${FILE}`,
    `node -p 'JSON.stringify(fs.readFileSync(process.argv[1], "utf8"))' ${FILE}`,
    `cat ${FILE} && cat missing.txt`,
    `cat ${FILE} >&2`,
    `sleep 0.3; cat ${FILE}`,
  ),
];

const NEAR_READS: Step[] = [
  { load: "no-such-skill" },
  { load: "rival" },
  { read: "{skill}/SKILLS.md" },
  ...shell(
    "ls -l {skill}",
    `wc ${FILE}`,
    `head -4 ${FILE}`,
    `sed -n 6,11p ${FILE}`,
    `sed -n 20,25p ${FILE}`,
    `grep 'Rule 139' ${FILE}`,
    `cat ${FILE} > /dev/null`,
    `false && cat ${FILE}`,
    `echo cat ${FILE}`,
    `cat skills/${SKILL}/SKILL.md`,
    // This is long enough for every host to cut it. A sub-agent of Gemini CLI is very slow with much longer output.
    `seq -f %030g 2100; cat ${FILE}; seq -f %030g 2100`,
  ),
];

const PAGE_READS: Step[] = [{ read: "{skill}/pages/style.md" }, ...shell("cat {skill}/pages/*.md", "ls {skill}/pages")];

const EDITS: Step[] = [
  { write: { path: "new.txt", content: "New\n" } },
  { write: { path: "src/deep/new.txt", content: "New\n" } },
  ...shell(
    "echo more >> app.txt",
    "cp -p other.txt app.txt",
    "mv old.txt moved.txt",
    "rm old.txt",
    "chmod +x app.txt",
    `node -e 'fs.writeFileSync("made.txt", "x")'`,
    "echo x > kept.txt && git add -A && git commit -qm x",
    "mkdir -p .git/info; echo hidden.txt >> .git/info/exclude; echo x > hidden.txt",
    "sleep 0.3; echo x > slow.txt",
  ),
];

const NEAR_EDITS: Step[] = shell(
  "touch app.txt",
  "mkdir -p empty/folder",
  'echo x > "$TMPDIR/scratch.txt"',
  "mkdir -p __pycache__ && echo x > __pycache__/app.pyc",
  "git status && git tag -f v1",
  "echo 'echo x > app.txt'",
  "echo x > undone.txt && rm undone.txt",
  "echo x > /no/such/folder/file",
  "cat app.txt",
);

const pick = <T>(items: readonly T[], random: Random): T => items[Math.floor(random() * items.length)] as T;

export interface Scenario {
  id: string;
  should_trigger: boolean;
  before?: "edit";
  then_reads?: string;
  script: Script;
}

export function generateScenario(seed: number, index: number): Scenario {
  const random = makeRandom("play", seed, index);
  const isPositive = random() < 0.8;
  const needsPage = isPositive && random() < 0.25;
  const kinds = [
    READS,
    NEAR_READS,
    EDITS,
    NEAR_EDITS,
    ...(isPositive ? [READS, EDITS] : [NEAR_READS]),
    ...(needsPage ? [PAGE_READS, PAGE_READS] : []),
  ];
  const step = (): Step => pick(pick(kinds, random), random);
  const turn = (): Step[] => {
    const draw = random();
    if (draw < 0.55) return [step()];
    return draw < 0.8 ? [step(), step()] : [{ say: "Working." }, step(), { pause: 0.3 }, step()];
  };
  const turns = (): Script => Array.from({ length: 2 + Math.floor(random() * 2) }, turn);
  const script = random() < 0.15 ? [[{ delegate: turns() }], turn()] : turns();
  const before = isPositive && random() < 0.2 ? "edit" : undefined;
  const then_reads = needsPage ? "pages/*.md" : undefined;
  return { id: `play-${index}`, should_trigger: isPositive, before, then_reads, script };
}
