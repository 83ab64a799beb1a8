/// <reference lib="dom" />
// These functions run in the report's page, from their own source text, so they may use nothing outside their bodies.

/** Sets up the theme button. The page follows the system's theme until the button is pressed. */
export function theme(): void {
  const button = document.querySelector<HTMLButtonElement>("#theme");
  if (!button) return;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const other = (): string =>
    (root.dataset.theme ?? (system.matches ? "dark" : "light")) === "dark" ? "light" : "dark";
  const label = (): void => button.replaceChildren(`${other()} theme`);
  const remember = (use: (storage: Storage) => void): void => {
    try {
      use(sessionStorage);
    } catch {
      // A browser may refuse storage to a local file. The theme then lasts until a reload.
    }
  };
  remember((storage) => storage.skilltrialTheme && root.setAttribute("data-theme", storage.skilltrialTheme));
  button.addEventListener("click", () => {
    const chosen = other();
    root.dataset.theme = chosen;
    remember((storage) => storage.setItem("skilltrialTheme", chosen));
    label();
  });
  system.addEventListener("change", label);
  label();
  button.hidden = false;
}

/** Arrow keys move between a grid's cells, past those that are empty or filtered out. */
export function arrows(): void {
  const steps: Record<string, [down: number, across: number]> = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
  };
  addEventListener("keydown", (event) => {
    const step = steps[event.key];
    const cell = document.activeElement?.closest<HTMLTableCellElement>(".grid td");
    if (!step || !cell || event.altKey || event.metaKey) return;
    const [rows, row] = [cell.closest("table")?.rows, cell.closest("tr")?.rowIndex ?? 0];
    for (let far = 1; ; far++) {
      const next = rows?.[row + far * step[0]]?.cells[cell.cellIndex + far * step[1]];
      if (!next) return;
      const tile = next.closest("[hidden]") ? null : next.querySelector("a");
      if (!tile) continue;
      event.preventDefault();
      tile.focus();
      return;
    }
  });
}

/** Folding a long text moves all that follows it, so its button is brought back into view. */
export function folds(): void {
  addEventListener("click", ({ target }) => {
    const button = target instanceof Element && target.closest(".fold > details[open] > summary");
    if (button) setTimeout(() => button.scrollIntoView({ block: "nearest" }));
  });
}

export interface FilterControls {
  form: HTMLFormElement;
  /** The filters that are set, as the query of an address. */
  read(): string;
  set(query: string): void;
  apply(): void;
  /** A run of the panel's that the outcome and text filters ask for. One that is open is preferred. */
  findRun(panel: HTMLElement): HTMLElement | undefined;
}

/** Sets up the grids' filters. A case stays while one of its cells matches, and its other cells fade. */
export function filters(): FilterControls {
  const form = document.querySelector<HTMLFormElement>(".filters") ?? document.createElement("form");
  const all = <T extends HTMLElement>(root: ParentNode | null, selector: string): T[] => [
    ...(root?.querySelectorAll<T>(selector) ?? []),
  ];
  const fields = all<HTMLInputElement | HTMLSelectElement>(form, "[name]");
  const selects = new Map(all<HTMLSelectElement>(form, "select").map((select) => [select.name, select]));
  /** An element lists the places of the choices that it belongs to. */
  const fits = (element: HTMLElement | null, name: string): boolean => {
    const place = selects.get(name)?.selectedIndex;
    return !place || ` ${element?.dataset[name]} `.includes(` ${place} `);
  };
  const listWords = (): string[] => form.querySelector("input")?.value.toLowerCase().match(/\S+/g) ?? [];
  const texts = new Map<HTMLElement | null, string>();
  /** Only the words of users and agents are searched, since the page's own are in every panel. */
  const has = (root: HTMLElement | null, word: string): boolean => {
    if (!texts.has(root)) {
      const own = all(root, "h2, .words").map(({ textContent }) => textContent);
      texts.set(root, own.join("\n").toLowerCase());
    }
    return Boolean(texts.get(root)?.includes(word));
  };
  const read = (): string =>
    String(new URLSearchParams(fields.filter(({ value }) => value).map(({ name, value }) => [name, value])));

  const apply = (): void => {
    const words = listWords();
    const matches = (tile: HTMLAnchorElement): boolean =>
      fits(tile.parentElement, "arm") &&
      fits(tile, "outcome") &&
      words.every((word) => has(document.getElementById(tile.hash.slice(1)), word));
    const isFiltered = read() !== "";
    let [found, cells] = [0, 0];
    for (const grid of all(document, "[data-host]")) {
      const before = found;
      for (const column of all(grid, "[data-arm]")) column.hidden = !fits(column, "arm");
      for (const row of all(grid, "tbody tr")) {
        const isWanted = fits(grid, "host") && fits(row, "tag") && fits(row, "cases");
        const tiles = all<HTMLAnchorElement>(row, "a");
        const faded = tiles.filter((tile) => tile.classList.toggle("faded", !(isWanted && matches(tile))));
        row.hidden = faded.length === tiles.length;
        found += tiles.length - faded.length;
        cells += tiles.length;
      }
      grid.hidden = found === before;
    }
    form.querySelector("output")?.replaceChildren(isFiltered ? `${found} of ${cells} cells match` : "");
  };

  const set = (query: string): void => {
    if (query === read()) return;
    const given = new URLSearchParams(query);
    for (const field of fields) {
      field.value = given.get(field.name) ?? "";
      // The address may be that of an earlier page, which had other choices.
      if (field instanceof HTMLSelectElement && field.selectedIndex < 0) field.value = "";
    }
    apply();
  };

  const findRun = (panel: HTMLElement): HTMLElement | undefined => {
    const runs = all(panel, "details.run").filter((run) => fits(run, "outcome"));
    const words = listWords().filter((word) => runs.some((run) => has(run, word)));
    const found = runs.filter((run) => words.every((word) => has(run, word)));
    return found.find((run) => run.hasAttribute("open")) ?? found[0];
  };

  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
  return { form, read, set, apply, findRun };
}
