// Blanks out the code in a skill's body, for the rules that read only its prose. The lines keep their numbers.

const FENCE = /^[\s>]*(?:[-*+] +|\d+[.)] +)?(`{3,}(?!.*`)|~{3,})(.*)/;
const INDENTED_CODE = /^( {4}|\t)(?!\s*([-*+]|\d+[.)]) )/;
const CODE_SPAN = /(?<!`)(`+)(?!`).*?\1/g;

/** Returns the body's lines, with an empty one for each line of a fenced block. */
export function listUnfencedLines(body: string): string[] {
  let fence = "";
  return body.split("\n").map((line) => {
    const [, marks = "", rest = ""] = FENCE.exec(line) ?? [];
    if (!fence && !marks) return line;
    if (!fence) fence = marks;
    else if (marks.startsWith(fence) && !rest.trim()) fence = "";
    return "";
  });
}

/** Returns the body's lines without their code, whether it is fenced, indented or in backticks. */
export function listProseLines(body: string): string[] {
  return listUnfencedLines(body).map((line) => (INDENTED_CODE.test(line) ? "" : line.replace(CODE_SPAN, "")));
}
