// The format of OpenAI's `apply_patch` tool, which several hosts offer.

export function patchedFiles(patch: string): string[] {
  return [...patch.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm)].map(([, path = ""]) => path);
}

export function patchAdding(path: string, content: string): string {
  const lines = content.replace(/\n$/, "").replace(/^/gm, "+");
  return `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch`;
}
