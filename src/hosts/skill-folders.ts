// The folders into which `skill sync` links skills. They are kept apart from the registry, because loading the hosts
// takes longer than a whole unchanged sync.

/** Every registered host's `skills.folder`. A test holds this equal to the registry. */
export const SKILL_FOLDERS = new Set([".claude/skills", ".agents/skills"]);

/**
 * The variables that make a host stop reading those folders, each with the folder under its value that is read instead.
 * CODEX_HOME, GROK_HOME, PI_CODING_AGENT_DIR and XDG_CONFIG_HOME are not here: their hosts still read ~/.agents/skills.
 */
export const MOVED_SKILL_FOLDERS = {
  CLAUDE_CONFIG_DIR: "skills",
  COPILOT_HOME: "skills",
  GEMINI_CLI_HOME: ".agents/skills",
};
