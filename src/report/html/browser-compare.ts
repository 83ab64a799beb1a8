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
      while (doneLeft < i || doneRight < j)
        rows.push([doneLeft < i ? left[doneLeft++] : undefined, doneRight < j ? right[doneRight++] : undefined]);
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

  /** `place` is that of the first row that differs, or -1. The first row is the prompt. */
  const describeParting = (place: number, files: Row[]): string => {
    if (place < 0)
      return `The steps shown are the same in both${files.every(isSame) ? "" : ", and the changed files differ"}.`;
    if (place < 2) return `They part at the ${place === 0 ? "prompt" : "first step"}.`;
    return `They part after ${place - 1} shared ${place === 2 ? "step" : "steps"}.`;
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
    // A run with no evidence has only its prompt, which does not show that it took no step.
    const isKnown = runs.every((run) => run.querySelector(".turns > .turn"));
    const parting = isKnown ? steps.find((row) => !isSame(row)) : undefined;
    const finding = isKnown
      ? describeParting(parting ? steps.indexOf(parting) : -1, files)
      : "The page lacks a run's turns, so it cannot tell where they part.";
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
        ...buildTable("Steps", runs, isKnown ? steps : [], parting),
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
