/**
 * Every registered host's `skills.folder`. It is kept apart because loading the hosts takes longer than a whole
 * unchanged `skill sync`. A test holds it equal to the registry.
 */
export const SKILL_FOLDERS = new Set([".claude/skills", ".agents/skills"]);
