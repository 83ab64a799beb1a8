/// <reference lib="dom" />
// Sets two runs of one case side by side, from copies of their timelines' elements. It runs in the page from its own
// source text, so it may use nothing outside its body. The address of a comparison is `#beside/run-ID/run-ID`.

export interface CompareControls {
  /** The address that sets a panel's open run beside one of another arm. */
  choose(panel: HTMLElement): string;
  /** Fills the panel for an address. Null if the page lacks either run. */
  fill(id: string): HTMLElement | null;
  /** Calls back with the new address when the reader picks another run. */
  listen(onPick: (id: string) => void): void;
}

/** The same step of both runs, or a step that only one of them has. */
type Row = [left: HTMLElement | undefined, right: HTMLElement | undefined];

export function sideBySide(): CompareControls {
  const frame = document.getElementById("beside");
  const all = <T extends HTMLElement>(root: ParentNode | null | undefined, selector: string): T[] => [
    ...(root?.querySelectorAll<T>(selector) ?? []),
  ];
  const selects = all<HTMLSelectElement>(frame, "select");
  const make = (tag: string, kind: string, ...children: (Node | string)[]): HTMLElement => {
    const element = Object.assign(document.createElement(tag), { className: kind });
    element.append(...children);
    return element;
  };
  const getPanel = (run: HTMLElement): HTMLElement => run.closest(".panel") ?? run;
  const listRuns = (panel: HTMLElement): HTMLElement[] =>
    all(document, `.panel[data-case="${panel.dataset.case}"] details.run`);
  const hasTurns = (run: HTMLElement): boolean => run.querySelector(".turns > .turn") !== null;
  const nameRun = (run: HTMLElement): string =>
    `${getPanel(run).dataset.arm}, run ${run.querySelector("b")?.textContent}`;

  /** Pairs the steps by their longest common subsequence. Past 2,000 steps, they are paired in order. */
  const align = (left: HTMLElement[], right: HTMLElement[]): Row[] => {
    const [a = [], b = []] = [left, right].map((steps) => steps.slice(0, 2000).map(({ dataset }) => dataset.step));
    const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
    const at = (i: number, j: number): number => common[i]?.[j] ?? 0;
    for (const [i, line] of [...common.entries()].reverse().slice(1))
      for (let j = b.length - 1; j >= 0; j--)
        line[j] = a[i] === b[j] ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
    const rows: Row[] = [];
    let [doneLeft, doneRight] = [0, 0];
    const pairUpTo = (i: number, j: number): void => {
      while (doneLeft < i || doneRight < j) {
        const next: Row = [doneLeft < i ? left[doneLeft] : undefined, doneRight < j ? right[doneRight] : undefined];
        // A load shares a row only with another load.
        const hasLoad = next[0]?.dataset.step !== next[1]?.dataset.step && next.some((step) => step?.dataset.load);
        const row = next.map((step) => (hasLoad && !step?.dataset.load ? undefined : step)) as Row;
        rows.push(row);
        if (row[0]) doneLeft++;
        if (row[1]) doneRight++;
      }
    };
    for (let i = 0, j = 0; i < a.length && j < b.length; ) {
      if (a[i] === b[j]) {
        pairUpTo(i, j);
        pairUpTo(++i, ++j);
      } else if (at(i + 1, j) >= at(i, j + 1)) i++;
      else j++;
    }
    pairUpTo(left.length, right.length);
    return rows;
  };
  const isSame = ([left, right]: Row): boolean =>
    left?.dataset.step === right?.dataset.step && left?.dataset.result === right?.dataset.result;

  const copy = (step: HTMLElement | undefined): HTMLElement => {
    if (!step) return make("td", "absent", make("span", "spoken", "nothing"));
    const [label, clone] = [step.dataset.label, step.cloneNode(true)];
    return make(
      "td",
      "",
      label ? make("small", "", label) : "",
      step.matches("li") ? make("ul", "rulings", clone) : clone,
    );
  };
  const buildTable = (title: string, runs: HTMLElement[], rows: Row[], parting?: Row): HTMLElement[] => {
    const lines = rows.flatMap((row) => {
      const line = make("tr", isSame(row) ? "same" : "differs", ...row.map(copy));
      if (!isSame(row)) line.firstElementChild?.prepend(make("span", "spoken", "Differs: "));
      if (row !== parting) return line;
      return [make("tr", "parting", Object.assign(make("td", "", "They part here"), { colSpan: 2 })), line];
    });
    const head = make("thead", "spoken", make("tr", "", ...runs.map((run) => make("th", "", nameRun(run)))));
    const body = make("tbody", "");
    for (const line of lines) body.append(line);
    return rows.length > 0 ? [make("h3", "", title), make("table", "", head, body)] : [];
  };

  /** Finds the first step that differs, and says so. A baseline cannot load the skill, so that difference is passed over. */
  const findParting = (runs: HTMLElement[], steps: Row[], files: Row[]): { parting?: Row; finding: string } => {
    // A run with no evidence has only its prompt, which does not show that it took no step.
    if (!runs.every(hasTurns)) return { finding: "The page lacks a run's turns, so it cannot tell where they part." };
    const isAgainstBaseline = runs.filter((run) => getPanel(run).dataset.baseline).length === 1;
    const isLoad = (row: Row): boolean => !isSame(row) && row.every((step) => !step || step.dataset.load);
    const compared = isAgainstBaseline ? steps.filter((row) => !isLoad(row)) : steps;
    const place = compared.findIndex((row) => !isSame(row));
    const parting = compared[place];
    const aside = steps.slice(0, parting && steps.indexOf(parting)).some(isLoad)
      ? ", apart from loading the skill"
      : "";
    if (!parting)
      return {
        finding: `The steps shown are the same in both${aside}.${files.every(isSame) ? "" : " The changed files differ."}`,
      };
    // The first row is the prompt.
    const where =
      ["at the prompt", "at the first step", "after 1 shared step"][place] ?? `after ${place - 1} shared steps`;
    return { parting, finding: `They part ${where}${aside}.` };
  };

  const fill = (id: string): HTMLElement | null => {
    const runs = id
      .split("/")
      .flatMap((part) => document.getElementById(part)?.closest<HTMLElement>("details.run") ?? []);
    const [left, right] = runs;
    if (!frame || !left || !right) return null;
    const panel = getPanel(left);
    const [verdicts = [], steps = [], files = []] = [".rulings > [data-step]", ".turns [data-step]", ".file"].map(
      (selector) => align(all(left, selector), all(right, selector)),
    );
    const { parting, finding } = findParting(runs, steps, files);
    const notes = runs.flatMap((run) =>
      all(run, ".bound").map((note) =>
        make("p", "bound", make("b", "", `${nameRun(run)}: `), ...note.cloneNode(true).childNodes),
      ),
    );
    frame.dataset.cell = panel.id;
    frame.querySelector("h2")?.replaceChildren(panel.querySelector("h2")?.textContent ?? "");
    frame.querySelector("output")?.replaceChildren(finding);
    for (const [side, select] of selects.entries())
      select.replaceChildren(
        ...listRuns(panel).map((run) => new Option(nameRun(run), run.id, false, run === runs[side])),
      );
    frame
      .querySelector(".timeline")
      ?.replaceChildren(
        ...notes,
        ...buildTable("Verdicts", runs, verdicts),
        ...buildTable("Steps", runs, runs.every(hasTurns) ? steps : [], parting),
        ...buildTable("Changed files", runs, files),
      );
    return frame;
  };

  /** The other run is one that ended differently if there is any, since that is the difference to explain. */
  const choose = (panel: HTMLElement): string => {
    const runs = listRuns(panel);
    const own = runs.filter((run) => panel.contains(run));
    const run =
      own.find(({ id }) => location.hash.startsWith(`#${id}`)) ?? own.find((one) => one.hasAttribute("open")) ?? own[0];
    const readOutcome = (one: HTMLElement | undefined): string | undefined => one?.querySelector("i")?.className;
    const others = runs.filter((one) => !own.includes(one));
    const other = others.find((one) => readOutcome(one) !== readOutcome(run)) ?? others[0];
    return ["beside", ...runs.filter((one) => one === run || one === other).map(({ id }) => id)].join("/");
  };
  const listen = (onPick: (id: string) => void): void =>
    frame?.addEventListener("change", () => onPick(["beside", ...selects.map(({ value }) => value)].join("/")));
  return { choose, fill, listen };
}
