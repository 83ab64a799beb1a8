// Reads the text of an Excel workbook: each sheet's name, its cells as Excel shows them, its formulas and its drawings.
import { LIMITS } from "../util/limits.ts";
import { joinSome, plural } from "../util/text.ts";
import { DocumentFault, type DocumentSection, type DocumentText, TOO_MUCH_TEXT } from "./document.ts";
import { formatColumn, mayMakeText, parseColumn, shiftFormula } from "./formulas.ts";
import { findAll, findChild, isOn, type OfficePackage, type XmlElement } from "./office-package.ts";
import { readOfficeText } from "./office-text.ts";

/** The formats that a file names by number alone. Excel shows 14 and 22 as the reader's country writes dates. */
const BUILT_IN_FORMATS: Record<string, string> = {
  ...{ 1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?", 13: "# ??/??" },
  ...{ 5: "$#,##0;($#,##0)", 6: "$#,##0;($#,##0)", 7: "$#,##0.00;($#,##0.00)", 8: "$#,##0.00;($#,##0.00)" },
  ...{ 14: "yyyy-mm-dd", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM" },
  ...{ 20: "h:mm", 21: "h:mm:ss", 22: "yyyy-mm-dd h:mm", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0" },
  ...{ 37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)" },
  ...{ 41: "#,##0;(#,##0);-", 42: "$#,##0;$(#,##0);$-", 43: "#,##0.00;(#,##0.00);-", 44: "$#,##0.00;$(#,##0.00);$-" },
};
const DAYS_FROM_1900_TO_1904 = 1462;

/** A cell's value as its format shows it, and as it is stored. */
type Value = [shown: string, plain: string];

interface Workbook {
  office: OfficePackage;
  getFormat(cell: XmlElement): string;
  /** Returns null for a formula that was never calculated. */
  readValue(cell: XmlElement): Value | null;
  /** The formulas that have no value, as the sheets are read. */
  uncalculated: { address: string; isNumeric: boolean }[];
}

export async function readXlsx(office: OfficePackage, main: string): Promise<DocumentText> {
  const root = office.parse(main);
  const workbook = await openWorkbook(office, main, root);
  const sheets = findAll(findChild(root, "sheets"), "sheet").map((sheet) => readSheet(workbook, main, sheet));
  const { uncalculated } = workbook;
  if (uncalculated.length > 0) {
    const where = joinSome(
      uncalculated.map(({ address }) => address),
      3,
    );
    office.gaps.push({
      cause: `has ${plural(uncalculated.length, "formula")} that no spreadsheet program has calculated (${where})`,
      isNumeric: uncalculated.every(({ isNumeric }) => isNumeric),
    });
  }
  return {
    sections: sheets.flatMap(({ sections }) => sections),
    spellings: [sheets.map(({ plain }) => plain).join("\n")],
    gaps: office.gaps,
  };
}

async function openWorkbook(office: OfficePackage, main: string, root: XmlElement): Promise<Workbook> {
  const { format, isDateFormat } = await import("numfmt");
  const strings: string[] = [];
  for (const part of office.listRelated(main, "sharedStrings"))
    office.parse(part, (item) => item.name === "si" && strings.push(readString(item)) > 0);
  const [styles] = office.listRelated(main, "styles").map((part) => office.parse(part));
  const own = new Map(
    findAll(findChild(styles, "numFmts"), "numFmt").map(({ attributes }) => [
      attributes.numFmtId,
      attributes.formatCode,
    ]),
  );
  const formats = findAll(findChild(styles, "cellXfs"), "xf").map(
    ({ attributes: { numFmtId = "" } }) => own.get(numFmtId) ?? BUILT_IN_FORMATS[numFmtId],
  );
  const getFormat = ({ attributes }: XmlElement): string => formats[Number(attributes.s ?? 0)] || "General";
  const offset = isOn(findChild(root, "workbookPr")?.attributes.date1904) ? DAYS_FROM_1900_TO_1904 : 0;
  // XlsxWriter stores 0 as the value of every formula, and asks Excel to calculate them on opening.
  const isZeroMadeUp = isOn(findChild(root, "calcPr")?.attributes.fullCalcOnLoad);

  const formatNumber = (number: number, pattern: string): Value => {
    const plain = String(Number(number.toPrecision(15)));
    if (pattern === "General") return [plain, plain];
    const show = (how: string, value: number): string => format(how, value, { throws: false, invalid: plain }).trim();
    if (!isDateFormat(pattern)) return [show(pattern, number), plain];
    const serial = /\[[hms]+\]/i.test(pattern) ? number : number + offset;
    return [show(pattern, serial), show(number % 1 === 0 ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss", serial)];
  };
  const readValue = (cell: XmlElement): Value | null => {
    const { t: type = "n" } = cell.attributes;
    const [inline, stored] = [findChild(cell, "is"), findChild(cell, "v")?.text];
    const isMissing = stored === undefined || (stored === "" && type !== "str") || (stored === "0" && isZeroMadeUp);
    if (isMissing && !inline && findChild(cell, "f")) return null;
    let text = inline ? readString(inline) : unescapeString(stored ?? "");
    if (text === "" || inline) return [text, text];
    if (type === "n" && Number.isFinite(Number(text))) return formatNumber(Number(text), getFormat(cell));
    if (type === "b") text = isOn(text) ? "TRUE" : "FALSE";
    if (type === "s") {
      const shared = strings[Number(text)];
      if (shared === undefined) throw new Error(`a cell refers to a shared string ${text} that it does not have`);
      text = shared;
    }
    return [text, text];
  };
  return { office, getFormat, readValue, uncalculated: [] };
}

/** `plain` is the sheet with its values as they are stored. */
function readSheet(
  { office, getFormat, readValue, uncalculated }: Workbook,
  main: string,
  { attributes: { name = "", state = "visible", rel } }: XmlElement,
): { sections: DocumentSection[]; plain: string } {
  const [shown, plain, formulas]: [string[], string[], string[]] = [[name], [name], []];
  const masters = new Map<string | undefined, { text: string; column: number; row: number }>();
  let [row, length] = [0, 0];
  const readFormula = ({ text, attributes: { t, si } }: XmlElement, column: number): string => {
    if (t === "shared" && text) masters.set(si, { text, column, row });
    const master = t === "shared" && !text && masters.get(si);
    return `=${master ? shiftFormula(master.text, column - master.column, row - master.row) : text}`;
  };
  const addRow = ({ attributes, children }: XmlElement): void => {
    row = Number(attributes.r ?? row + 1);
    const values: Value[] = [];
    let column = -1;
    for (const cell of children.filter((child) => child.name === "c")) {
      const letters = /^[A-Z]{1,3}/.exec(cell.attributes.r ?? "")?.[0];
      column = letters ? parseColumn(letters) : column + 1;
      const [value, source] = [readValue(cell), findChild(cell, "f")];
      const formula = source ? readFormula(source, column) : "";
      const address = `${formatColumn(column)}${row}`;
      if (value && formula) formulas.push(`${address} ${formula}`);
      if (!value) {
        // A format with letters in it, such as a date's, shows a number with words.
        const hasWords = /\p{L}/u.test(getFormat(cell).replace(/General|\[\w+\]/g, ""));
        uncalculated.push({ address: `${name}!${address}`, isNumeric: !hasWords && !mayMakeText(formula) });
      }
      if (value?.[1] !== "") values[column] = value ?? [formula, formula];
    }
    if (values.length === 0) return;
    const [line = "", stored = ""] = [0, 1].map((form) => values.map((value) => value[form]).join("\t"));
    // One long shared string, or one cell far to the right in each row, makes much text of little XML.
    length += line.length;
    if (length > LIMITS.extractedCharacters) throw new DocumentFault(TOO_MUCH_TEXT);
    shown.push(line);
    plain.push(stored);
  };
  const part = office.resolve(main, rel);
  const sheet = office.parse(part, (element) => {
    if (element.name === "row") addRow(element);
    return element.name === "row";
  });
  const readRelated = (type: string, read: (related: string) => string): string =>
    office.listRelated(part, type).map(read).filter(Boolean).join("\n");
  const readComments = (comments: string): string => findAll(office.parse(comments), "text").map(readString).join("\n");
  const margins = (findChild(sheet, "headerFooter")?.children ?? []).map(({ text }) => stripPrintCodes(text));
  const sections = [
    { title: `${state === "visible" ? "" : "hidden "}sheet: its name, then its rows`, text: shown.join("\n") },
    { title: "its calculated formulas", text: formulas.join("\n") },
    { title: "its text boxes and charts", text: readRelated("drawing", (drawing) => readOfficeText(office, drawing)) },
    { title: "its comments", text: readRelated("comments", readComments) },
    { title: "its headers and footers", text: margins.filter(Boolean).join("\n") },
  ];
  return { sections, plain: plain.join("\n") };
}

/** Joins a string's runs. `rPh` holds the reading of a Japanese word, which the cell does not show. */
function readString(item: XmlElement): string {
  const runs = findAll(item, "t", "rPh").filter(({ name }) => name === "t");
  return unescapeString(runs.map(({ text }) => text).join(""));
}

function unescapeString(text: string): string {
  return text.replace(/_x([\da-f]{4})_/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** Removes the codes for position, font, colour and page number from a header or footer. */
function stripPrintCodes(text: string): string {
  const replace = (code: string): string => (code === "&&" ? "&" : /^&[LCR]$/.test(code) ? "\t" : "");
  return text.replace(/&("[^"]*"|K[\w+-]{6}|\d+|.)/g, replace).trim();
}
