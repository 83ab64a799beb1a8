/** Narrows the grids. A case stays while one of its cells matches, and its other cells fade. */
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
