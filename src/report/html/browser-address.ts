/// <reference lib="dom" />
// These functions keep the open run and the filters in the page's address, as `#run-ID?arm=skill&outcome=failed`. They
// run in the page from their own source text, so they may use nothing outside their bodies.
import type { FilterControls } from "./browser.ts";
import type { CompareControls } from "./browser-compare.ts";

export interface PanelControls {
  /** The panel that is open. */
  current(): HTMLElement | null;
  /** Opens the panel that holds what `id` names, or closes the open one if there is none. */
  show(id: string): void;
  compare: CompareControls;
}

/** Makes the open panel modal: it takes the focus, and gives it back to its cell. */
export function panels(compare: CompareControls): PanelControls {
  const main = document.querySelector("main") ?? document.body;
  let open: HTMLElement | null = null;
  let cell = "";
  let opener: Element | null = null;
  // From here on the class `open` shows a panel, since `:target` does not know an address that holds filters.
  document.documentElement.classList.add("enhanced");

  const show = (id: string): void => {
    const target = id.startsWith("beside") ? compare.fill(id) : document.getElementById(id);
    const last = open;
    open = target?.closest<HTMLElement>(".panel") ?? null;
    if (!last) opener = document.activeElement;
    last?.classList.remove("open");
    main.inert = open !== null;
    if (!open) {
      // The reader may have gone on to an arm that the filters hide.
      const tile = main.querySelector(`a[href="#${cell}"]:not([hidden] *)`) ?? opener;
      if (last && tile instanceof HTMLElement) tile.focus();
      return;
    }
    cell = open.dataset.cell ? cell || open.dataset.cell : open.id;
    open.classList.add("open");
    open.setAttribute("role", "dialog");
    open.setAttribute("aria-modal", "true");
    if (!open.contains(document.activeElement)) open.focus({ preventScroll: true });
    open.scrollTop = 0;
    if (!(target instanceof HTMLDetailsElement)) return;
    for (const run of open.querySelectorAll<HTMLDetailsElement>("details.run")) run.open = run === target;
    if (target.getBoundingClientRect().top > innerHeight / 2) target.scrollIntoView();
  };
  // A browser moves the focus once more when a page with a fragment has loaded.
  addEventListener("pageshow", () => setTimeout(() => open?.contains(document.activeElement) || open?.focus()));
  return { current: () => open, show, compare };
}

/**
 * Opening a panel or following a link adds one entry to the history, and closing the panel takes it back. All else,
 * such as a change of filter or of run, rewrites the present entry.
 */
export function address(filters: FilterControls, { current, show, compare }: PanelControls): void {
  const parse = (hash: string): string[] => hash.slice(1).split(/\?(.*)/s, 2);
  const write = (method: "pushState" | "replaceState", id: string, state: object = history.state ?? {}): void => {
    const query = filters.read();
    history[method](state, "", `#${id}${query && `?${query}`}`);
  };
  const reach = (id: string): void => {
    const part = document.getElementById(id);
    part?.setAttribute("tabindex", "-1");
    part?.focus({ preventScroll: true });
    part?.scrollIntoView();
  };

  let isClosing = false;
  const follow = (): void => {
    const [id = "", query = ""] = parse(location.hash);
    isClosing = false;
    filters.set(query);
    show(id);
    // An entry with no state is new, so the browser has no scroll position to bring back.
    if (history.state === null && query && !current()) reach(id);
    history.replaceState(history.state ?? {}, "");
  };
  const close = (): void => {
    if (!current() || isClosing) return;
    if (history.state?.isOverPage) {
      isClosing = true;
      history.back();
    } else {
      write("replaceState", "cases");
      show("cases");
    }
  };
  const go = (link: HTMLAnchorElement): void => {
    const [named = "", query] = parse(link.hash);
    const [from, target] = [current(), document.getElementById(named)];
    const panel = target?.closest<HTMLElement>(".panel");
    const id =
      from && named === "beside"
        ? compare.choose(from)
        : (panel === target && panel && filters.findRun(panel)?.id) || named;
    if (panel && !from) write("replaceState", "cases");
    if (query !== undefined) filters.set(query);
    if (from) write("replaceState", id);
    else write("pushState", id, { isOverPage: Boolean(panel) });
    show(id);
    if (!panel) reach(id);
  };

  const isBackdrop = (target: EventTarget | null): boolean => target instanceof Element && target.matches(".panels");
  let [staysOutside, hasMoved] = [false, false];
  // A selection that is dragged out of the panel, or into it, ends with a click on the backdrop too.
  addEventListener("pointerdown", ({ target }) => {
    staysOutside = isBackdrop(target);
  });
  // A press on the backdrop would take the focus out of the panel.
  addEventListener("mousedown", (event) => isBackdrop(event.target) && event.preventDefault());
  addEventListener("pointerup", ({ target }) => {
    staysOutside &&= isBackdrop(target);
  });
  addEventListener("click", (event) => {
    const { target } = event;
    // The second half of a double click would land on whatever the first half has put under the pointer.
    if (event.detail > 1 && hasMoved) return event.preventDefault();
    hasMoved = false;
    if (!(target instanceof Element) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const run = target.closest(".run > summary")?.parentElement;
    if (run instanceof HTMLDetailsElement) {
      const other = [...(current()?.querySelectorAll(".run[open]") ?? [])].find((one) => one !== run);
      write("replaceState", (run.open ? (other ?? current() ?? run) : run).id);
    }
    const link = target.closest<HTMLAnchorElement>('a[href^="#"]');
    if (!link && !(staysOutside && isBackdrop(target))) return;
    event.preventDefault();
    hasMoved = true;
    if (link && !link.matches(".close")) go(link);
    else close();
  });
  addEventListener("keydown", ({ key }) => key === "Escape" && close());
  addEventListener("popstate", () => {
    // The browser goes on to restore the scroll position, which needs the filters, and then moves the focus.
    filters.set(parse(location.hash)[1] ?? "");
    setTimeout(follow);
  });

  filters.form.addEventListener("input", () => {
    filters.apply();
    write("replaceState", "cases");
  });
  filters.form.addEventListener("reset", (event) => {
    event.preventDefault();
    filters.set("");
    write("replaceState", "cases");
  });
  compare.listen((id) => {
    write("replaceState", id);
    show(id);
  });
  for (const link of document.querySelectorAll<HTMLAnchorElement>("a[data-filter]"))
    link.setAttribute("href", `#cases?${link.dataset.filter}`);
  follow();
}
