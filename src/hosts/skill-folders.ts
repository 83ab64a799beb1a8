/**
 * Every registered host's `skills.folder`. It is kept apart because loading the hosts takes longer than a whole
 * unchanged `skill sync`. A test holds it equal to the registry.
 */
export const SKILL_FOLDERS = new Set([".claude/skills", ".agents/skills"]);

/**
 * The variables with which a host no longer reads any of those folders in the home, each with the folder under its value
 * that the host reads instead. CODEX_HOME, GROK_HOME and XDG_CONFIG_HOME are not here: their hosts still read ~/.agents/skills.
 */
export const MOVED_SKILL_FOLDERS = {
  CLAUDE_CONFIG_DIR: "skills",
  COPILOT_HOME: "skills",
  GEMINI_CLI_HOME: ".agents/skills",
};
