import { isWithin } from "../../src/util/paths.ts";

/**
 * Our reading of a `sandbox-exec` command line, in which the last clause that matches decides. It is not macOS's own.
 * `path` is a file's, or for a network operation a Unix socket's.
 */
export function allows(argv, operation, path) {
  const pairs = argv.slice(0, argv.indexOf("--")).filter((_, n) => argv[n - 1] === "-D");
  const parameters = Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s)));
  const matches = ([, kind, name, text]) => {
    const value = text ?? parameters[name];
    if (kind.endsWith("regex")) return new RegExp(value).test(path);
    return kind === "subpath" ? isWithin(path, value) : path === value;
  };
  const decisive = argv[2].split("\n").findLast((clause) => {
    const operations = clause.split("(")[1].split(/[ )]/);
    const covers = (name) =>
      name === "default" || name === operation || (name === "network*" && /^net/.test(operation));
    const filters = clause.matchAll(/\((subpath|(?:path-)?(?:literal|regex)) (?:\(param "(\w+)"\)|#?"(.*?)")\)/g);
    return operations.some(covers) && !/\((local|remote) ip /.test(clause) && [...filters].every(matches);
  });
  return decisive.startsWith("(allow");
}
