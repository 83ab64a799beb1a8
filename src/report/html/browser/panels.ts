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
