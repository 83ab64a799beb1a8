/// <reference lib="dom" />
// The functions in this folder run in the page, from their own text. They may use nothing from outside their bodies.

/** The page follows the system until this button is pressed. */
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
