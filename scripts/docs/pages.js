// Lists the generated pages of the reference. The text between a page's two markers is generated, and the rest is written by hand.
import { renderCommands } from "./commands.js";
import { renderRules } from "./rules.js";
import { renderTrialKeys } from "./trial-keys.js";

const START = "<!-- `npm run docs` writes the text below from the code. Do not edit it here. -->";
const END = "<!-- The generated text ends here. -->";

const RENDERERS = {
  "docs/reference/commands.md": renderCommands,
  "docs/reference/trial-keys.md": renderTrialKeys,
  "docs/reference/rules.md": renderRules,
};

export const GENERATED_PAGES = Object.keys(RENDERERS);

/** Returns the text of a page with its generated part made again. */
export function updatePage(page, text) {
  const [start, end] = [text.indexOf(START), text.indexOf(END)];
  if (start < 0 || end < start) throw new Error(`${page} has lost its markers. Put them back:\n${START}\n${END}`);
  return [text.slice(0, start) + START, ...RENDERERS[page](), text.slice(end)].join("\n\n");
}
