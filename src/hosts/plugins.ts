/** The name by which hosts that read Claude Code's plugins know a skill. */
export function qualified({ name, plugin }: { name: string; plugin?: string }): string {
  return plugin ? `${plugin}:${name}` : name;
}
