// Wraps a body in one offline HTML file. Its content security policy allows the file's own style and script, and no request.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { getPackagePath } from "../../util/package.ts";
import { theme } from "./browser.ts";
import { renderMarkup } from "./text.tsx";

interface DocumentParts {
  title: string;
  rehearsal: boolean;
  /** The names of the style sheets in assets/report that it needs besides the shared ones. */
  styles: readonly string[];
  scripts: readonly string[];
  /** The body's markup. */
  body: string;
}

const SHARED_STYLES = ["base", "page", "ladder", "plots"];

export function renderDocument({ title, rehearsal, styles, scripts, body }: DocumentParts): string {
  const style = [...SHARED_STYLES, ...styles]
    .map((name) => readFileSync(getPackagePath(`assets/report/${name}.css`), "utf8"))
    .join("\n")
    .replaceAll("\r", "");
  const script = [`(${theme})();`, ...scripts].join("\n").replace(/\r|^\t+/gm, "");
  const hash = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
  const policy = `default-src 'none'; style-src ${hash(style)}; script-src ${hash(script)}; img-src data:; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
${renderMarkup(<title>{`${rehearsal ? "REHEARSAL · " : ""}${title} · skilltrial`}</title>)}
<style>${style}</style>
</head>
<body>
${body}
<script>${script}</script>
</body>
</html>
`;
}
