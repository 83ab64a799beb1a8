import { ordered, type Rule, type Sandbox } from "./policy.ts";

// The PID namespace is what ends every process of a run with it, even one that called setsid.
// The network is shared: the host must reach its model.
const ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --die-with-parent --new-session";
const ROOT = "--ro-bind / / --dev /dev --proc /proc";

export function bubblewrap(program: string): Sandbox {
  return {
    name: "bubblewrap",
    moves: true,
    contains: true,
    wrap(policy, argv) {
      const rules = ordered(policy.rules);
      // Last, since mount points are made in them. Without it a write there would seem to succeed.
      const seals = rules.filter(({ access }) => access === "none").flatMap(({ path }) => ["--remount-ro", path]);
      const setup = `${ISOLATION} ${ROOT}`.split(" ");
      return [program, ...setup, ...rules.flatMap(mount), ...seals, "--chdir", policy.cwd, "--", ...argv];
    },
  };
}

function mount({ path, access, source = path }: Rule): string[] {
  if (access === "none") return ["--tmpfs", path];
  return [access === "write" ? "--bind-try" : "--ro-bind-try", source, path];
}
