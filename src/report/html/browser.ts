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
  button.addEventListener("click", () => {
    root.dataset.theme = other();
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

/** Sets up the grids' filters. A case stays while one of its cells matches, and its other cells fade. */
export function filters(): void {
  const form = document.querySelector<HTMLFormElement>(".filters");
  if (!form) return;
  const all = (root: ParentNode, selector: string): HTMLElement[] => [...root.querySelectorAll<HTMLElement>(selector)];
  const texts = new Map<HTMLElement, string>();
  const textOf = (tile: HTMLElement): string => {
    const panel = document.getElementById(tile.getAttribute("href")?.slice(1) ?? "");
    const text = texts.get(tile) ?? (panel?.textContent ?? "").toLowerCase();
    texts.set(tile, text);
    return text;
  };

  const apply = (): void => {
    const data = new FormData(form);
    const [host, arm, tag, outcome, text = ""] = ["host", "arm", "tag", "outcome", "text"].map((name) =>
      String(data.get(name) ?? ""),
    );
    const words = text.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (tile: HTMLElement): boolean =>
      (!arm || tile.parentElement?.dataset.arm === arm) &&
      (!outcome || (tile.dataset.outcomes ?? "").split(" ").includes(outcome)) &&
      words.every((word) => textOf(tile).includes(word));
    let [found, cells] = [0, 0];
    for (const grid of all(document, "[data-host]")) {
      const before = found;
      for (const column of all(grid, "[data-arm]")) column.hidden = Boolean(arm) && column.dataset.arm !== arm;
      for (const row of all(grid, "tbody tr")) {
        const isWanted = (!host || grid.dataset.host === host) && (!tag || row.dataset.tags?.split("\n").includes(tag));
        const tiles = all(row, "a");
        const faded = tiles.filter((tile) => tile.classList.toggle("faded", !(isWanted && matches(tile))));
        row.hidden = faded.length === tiles.length;
        found += tiles.length - faded.length;
        cells += tiles.length;
      }
      grid.hidden = found === before;
    }
    const isFiltered = host || arm || tag || outcome || words.length > 0;
    form.querySelector("output")?.replaceChildren(isFiltered ? `${found} of ${cells} cells match` : "");
  };

  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  // The fields are reset only after the event.
  form.addEventListener("reset", () => setTimeout(apply));
  // A browser may bring the fields back after a reload.
  addEventListener("pageshow", apply);
  form.hidden = false;
}

/** Makes the open panel modal: it takes the focus, Escape or a click outside closes it, and the focus goes back. */
export function panels(): void {
  const main = document.querySelector("main");
  if (!main) return;
  let open: HTMLElement | null = null;

  const follow = (): void => {
    const target = document.getElementById(location.hash.slice(1));
    const [last, next] = [open, target?.closest<HTMLElement>(".panel") ?? null];
    open = next;
    main.inert = next !== null;
    if (target instanceof HTMLDetailsElement) target.open = true;
    if (next) {
      next.setAttribute("role", "dialog");
      next.setAttribute("aria-modal", "true");
      if (next !== last) next.focus({ preventScroll: true });
    } else if (last) main.querySelector<HTMLElement>(`a[href="#${last.id}"]`)?.focus();
  };
  const close = (): void => open?.querySelector<HTMLElement>(".close")?.click();

  addEventListener("hashchange", follow);
  addEventListener("keydown", ({ key }) => key === "Escape" && close());
  addEventListener("click", ({ target }) => target instanceof Element && target.matches(".panels") && close());
  follow();
}
