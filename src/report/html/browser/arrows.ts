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
