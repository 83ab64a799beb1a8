// Copies the declarations that the public API leads to into dist/types, with those of libraries, which users
// do not have.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import ts from "typescript";

const ENTRIES = ["build/index.d.ts", "build/conformance/index.d.ts"];
const SPECIFIER = /(from |import |import\()["']([^"']+)["']/g;
const OPTIONS = { moduleResolution: ts.ModuleResolutionKind.Bundler, preserveSymlinks: true };

const copyOf = (file) =>
  join(
    "dist/types",
    relative(".", file)
      .replace(/^build\//, "")
      .replace("node_modules", "vendor"),
  );

export function writeTypes() {
  const files = new Set(ENTRIES.map((entry) => resolve(entry)));
  for (const file of files) {
    const copy = copyOf(file);
    const text = readFileSync(file, "utf8").replace(SPECIFIER, (written, lead, name) => {
      const target = ts.resolveModuleName(name, file, OPTIONS, ts.sys).resolvedModule?.resolvedFileName;
      if (isBuiltin(name) || !target) return written;
      files.add(target);
      return `${lead}"./${relative(dirname(copy), copyOf(target)).replace(/\.d\.(c?)ts$/, ".$1js")}"`;
    });
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, text);
  }
}
