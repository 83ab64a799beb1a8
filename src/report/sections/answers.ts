// The plain answers that open a report.
import type { Answer } from "../../analysis/answer-words.ts";
import type { Tone } from "./section.ts";

const MOST_ANSWERS = 12;

const TONES: Record<Answer["verdict"], Tone | undefined> = {
  ...{ helps: "good", harms: "bad", "as-well": undefined },
  ...{ "not-loaded": "unsure", "cannot-tell": "unsure" },
};

export function listAnswerLines(answers: readonly Answer[]): { sentence: string; detail: string; tone?: Tone }[] {
  const lines = answers.map(({ sentence, detail, verdict }) => ({ sentence, detail, tone: TONES[verdict] }));
  const rest = {
    sentence: `And ${lines.length - MOST_ANSWERS} more.`,
    detail: "They are under `answers` in the JSON.",
  };
  return lines.length > MOST_ANSWERS ? [...lines.slice(0, MOST_ANSWERS), rest] : lines;
}
