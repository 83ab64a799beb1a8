// Describes a package's declarations by their shape, so that moving a file or renaming a private type changes nothing.
import ts from "typescript";
import { ROOT } from "./project.js";

/** `entries` are `[export path, its .d.ts file]`. A type that is not exported is written out where it is used. */
export function describeDeclarations(entries) {
  const options = {
    strict: true,
    module: ts.ModuleKind.NodeNext,
    skipLibCheck: true,
    types: ["node"],
    typeRoots: [`${ROOT}node_modules/@types`],
  };
  const program = ts.createProgram(
    entries.map(([, file]) => file),
    options,
  );
  const checker = program.getTypeChecker();
  const exported = entries.flatMap(([path, file]) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file))).map((alias) => ({
      path,
      name: alias.name,
      symbol: alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias,
    })),
  );
  const isType = ({ symbol }) => symbol.flags & ts.SymbolFlags.Type;
  const names = new Map(
    exported.filter(isType).map(({ name, symbol }) => [checker.getDeclaredTypeOfSymbol(symbol), name]),
  );
  // The trial file's type follows from its schema, which has a snapshot of its own.
  const isOurs = (symbol) =>
    symbol?.declarations?.some((one) => !one.getSourceFile().fileName.includes("/node_modules/"));

  function describe(type, open = []) {
    const inner = (one) => describe(one, [...open, type]);
    if (open.length > 0 && names.has(type)) return names.get(type);
    if (open.includes(type)) return "<itself>";
    if (type.flags & ts.TypeFlags.Boolean) return "boolean";
    if (type.isUnionOrIntersection())
      return `(${type.types
        .map(inner)
        .sort()
        .join(type.isUnion() ? " | " : " & ")})`;
    if (!(type.flags & ts.TypeFlags.Object)) return checker.typeToString(type);
    const given = type.objectFlags & ts.ObjectFlags.Reference ? checker.getTypeArguments(type).map(inner) : [];
    if (checker.isTupleType(type)) return `[${given.join(", ")}]`;
    const isLibrarys =
      type.objectFlags & (ts.ObjectFlags.Reference | ts.ObjectFlags.ClassOrInterface) && !isOurs(type.symbol);
    if (isLibrarys) return type.symbol.name + (given.length > 0 ? `<${given.join(", ")}>` : "");
    const describeParameter = (one) =>
      `${one.valueDeclaration?.dotDotDotToken ? "..." : ""}${inner(checker.getTypeOfSymbol(one))}`;
    const members = [
      ...[...type.getCallSignatures(), ...type.getConstructSignatures()].map(
        (one) => `(${one.parameters.map(describeParameter).join(", ")}) => ${inner(one.getReturnType())}`,
      ),
      ...checker.getIndexInfosOfType(type).map((info) => `[${inner(info.keyType)}]: ${inner(info.type)}`),
      ...type
        .getProperties()
        .filter((one) => !one.name.startsWith("#") && (isOurs(one) || !one.declarations))
        .map(
          (one) =>
            `${one.name}${one.flags & ts.SymbolFlags.Optional ? "?" : ""}: ${inner(checker.getTypeOfSymbol(one))}`,
        )
        .sort(),
    ];
    return open.length === 0 ? `\n  ${members.join("\n  ")}` : `{ ${members.join("; ")} }`;
  }

  const lines = exported.map((one) => {
    const { path, name, symbol } = one;
    if (name === "TrialFile") return `${path} type ${name}: see trial.schema.json`;
    const type = isType(one) ? checker.getDeclaredTypeOfSymbol(symbol) : checker.getTypeOfSymbol(symbol);
    return `${path} ${symbol.flags & ts.SymbolFlags.Value ? "value" : "type"} ${name}: ${describe(type)}`.replace(
      ": \n",
      ":\n",
    );
  });
  return `${lines.sort().join("\n")}\n`;
}
