import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { descendantsOf, survivorsOf } from "../support/processes.js";
import { ends, fleet } from "../support/queue.js";
import { until } from "../support/trial.js";

const agentsOf = ({ child }) =>
  descendantsOf(child.pid).filter(({ command }) => /^\S*sh \S*trivial-agent/.test(command));

test("a killed worker's runs move on, and the results say that attempts were lost", async () => {
  const f = await fleet();
  f.ask(f.held, 2);
  const first = await f.worker("first");
  const run = f.coordinate();
  await until(() => f.started() === 2);
  // The coordinator hears of a start a moment after the agent has made it.
  await f.worker("second");
  first.child.kill("SIGKILL");
  await until(() => f.started() === 4);
  f.open();
  const { stdout } = await ends(run, 0);
  expect(f.eachOnce(2)).toEqual(["second", "second"]);
  expect(JSON.parse(f.read("out/trial.json")).batches[0].lost_attempts).toBe(2);
  expect(stdout).toContain("Workers lost 2 attempts.");
});

test("a host's last worker drains for as long as it needs, and the other hosts go on without it", async () => {
  const f = await fleet();
  f.ask(f.held.replace("/open", "/$TINY_KEY"), 2, { hosts: ["trivial", "spare"] });
  const serve = (host) => f.worker(host, ["--host", host, "--jobs", "1"], { TINY_KEY: `key-of-${host}` });
  const [last] = await Promise.all(["trivial", "spare"].map(serve));
  const run = f.coordinate("--queue-wait", "2");
  await until(() => f.started() === 2);
  last.child.kill("SIGTERM");
  // The drain must outlast --queue-wait, and nothing is printed when it does. A slower machine only waits longer.
  await sleep(2700);
  f.open("key-of-trivial");
  expect(await last.done).toBe(0);
  await until(() => run.output.stderr.includes("trivial gets no more runs"));
  f.open("key-of-spare");
  expect((await ends(run, 3)).stderr).toContain("No worker for trivial came in 2 s");
  const made = f.records().map(({ host, worker, pass }) => [host, worker, pass].join(" "));
  expect(made.sort()).toEqual(["spare spare true", "spare spare true", "trivial trivial true"]);
});

test("a frozen worker that wakes ends its agent, and a result that it had ready is refused", async () => {
  const f = await fleet();
  // The first agent to come ends while its worker is frozen. The second is still at work when it wakes.
  const early = `if mkdir ${f.gate}/early; then echo >> ${f.gate}/started; until [ -e ${f.gate}/frozen ]; do sleep 0.1; done; reply stale; else ${f.held}; fi`;
  f.ask(early, 2);
  const frozen = await f.worker("frozen");
  const run = f.coordinate();
  await until(() => f.started() === 2);
  const agents = agentsOf(frozen);
  expect(agents.length).toBeGreaterThanOrEqual(2);
  frozen.child.kill("SIGSTOP");
  f.open("frozen");
  await f.hasten("*:lock", 3000);
  await f.worker("awake");
  await until(() => f.started() === 4);
  frozen.child.kill("SIGCONT");
  await until(() => frozen.said.match(/does not hold a run that it began/g)?.length === 2);
  expect(survivorsOf(agents)).toEqual([]);
  f.open();
  await ends(run, 0);
  expect(f.eachOnce(2)).toEqual(["awake", "awake"]);
});

test("a killed coordinator's agents end and its keys expire, and a resume makes what is left", async () => {
  const f = await fleet();
  f.ask(`if mkdir ${f.gate}/early; then reply done; else ${f.held}; fi`, 3);
  const worker = await f.worker("only");
  const killed = f.coordinate();
  await until(() => f.started() === 2 && f.stored().length === 1);
  const agents = agentsOf(worker);
  killed.child.kill("SIGKILL");
  await killed.done;
  await f.hasten("*:beacon", 6000);
  await until(() => survivorsOf(agents).length === 0);
  const { client } = f.redis;
  await until(async () => (await client.exists("skilltrial:batches")) === 0);
  const lives = await Promise.all((await client.keys("*")).map((key) => client.pttl(key)));
  expect(lives).not.toContain(-1);
  f.open();
  await ends(f.coordinate(), 0);
  f.eachOnce(3);
  expect(
    f
      .records()
      .map(({ batch }) => batch)
      .sort(),
  ).toEqual([1, 2, 2]);
});

test.each([true, false])("a batch outlives a restart of Redis (persistence: %s)", async (persistent) => {
  const f = await fleet({ persistent });
  f.ask(f.held, 3);
  await f.worker("first");
  const run = f.coordinate();
  await until(() => f.started() === 2);
  await f.redis.stop();
  await f.redis.start();
  // It has none of the inputs, and Redis may have none either.
  const late = await f.worker("late");
  await until(() => late.said.includes("taking the runs") && f.started() > 2);
  f.open();
  const { stderr } = await ends(run, 0);
  expect(stderr.includes("has no persistence")).toBe(!persistent);
  f.eachOnce(3);
});

test("the budget, a spent quota and Ctrl-C reach agents on every worker", async () => {
  const f = await fleet();
  const workers = await Promise.all(["a", "b"].map((name) => f.worker(name, ["--jobs", "1"])));
  const sign = `echo >> ${f.gate}/started`;
  const talk = "while :; do reply; sleep 0.2; done";
  const both = `until [ $(wc -l < ${f.gate}/started) -ge 2 ]; do sleep 0.1; done`;

  f.ask(`${sign}; ${both}; ${talk}`, 2, { arms: { a: {}, b: {}, c: {}, d: {} } });
  // Two more runs of the first block wait in Redis, and must not begin.
  const capped = await ends(f.coordinate("--max-tokens", "1000", "--jobs", "4"), 3);
  expect(capped.stderr).toContain("--max-tokens 1000 is reached");
  expect(f.started()).toBe(2);

  f.ask(`if mkdir ${f.gate}/early; then ${talk}; else echo '{"type":"quota"}'; exit; fi`, 6);
  expect((await ends(f.coordinate("--out", "quota", "--jobs", "2"), 3)).stderr).toContain("its quota is spent");

  f.ask(f.held, 6);
  const run = f.coordinate("--out", "interrupted");
  await until(() => f.started() === 4);
  const agents = workers.flatMap(agentsOf);
  run.child.kill("SIGINT");
  const { stderr } = await ends(run, 130);
  expect(stderr).toContain(`--queue 'redis://:***@127.0.0.1:${f.redis.port}'`);
  await until(() => survivorsOf(agents).length === 0);
});
