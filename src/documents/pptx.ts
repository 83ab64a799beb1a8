// Reads the text of a PowerPoint presentation: its slides in the order of the show, each with its notes and comments.
import type { DocumentSection, DocumentText } from "./document.ts";
import { findAll, findChild, isOn, type OfficePackage, type XmlElement } from "./office-package.ts";
import { readOfficeText } from "./office-text.ts";

export function readPptx(office: OfficePackage, main: string): DocumentText {
  const backgrounds = new Map<string, string>();
  /** A layout's or a master's own shapes show on the slide. Its placeholders only hold hints for the author. */
  const addBackgrounds = (part: string, { attributes: { showMasterSp = "1" } }: XmlElement, types: string[]): void => {
    const [type, ...rest] = types;
    for (const parent of type && isOn(showMasterSp) ? office.listRelated(part, type) : []) {
      if (backgrounds.has(parent)) continue;
      const root = office.parse(parent, (shape) => shape.name === "sp" && findPlaceholder(shape) !== undefined);
      backgrounds.set(parent, readOfficeText(office, parent, root));
      addBackgrounds(parent, root, rest);
    }
  };
  const slides = findChild(office.parse(main), "sldIdLst")?.children ?? [];
  const sections = slides.flatMap(({ attributes }, index): DocumentSection[] => {
    const part = office.resolve(main, attributes.rel);
    const slide = office.parse(part);
    addBackgrounds(part, slide, ["slideLayout", "slideMaster"]);
    const title = `slide ${index + 1}`;
    const hidden = isOn(slide.attributes.show ?? "1") ? "" : ", which is hidden";
    return [
      { title: title + hidden, text: readOfficeText(office, part, slide) },
      ...office.listRelated(part, "notesSlide").map((notes) => ({
        title: `speaker notes of ${title}`,
        text: readOfficeText(office, notes, office.parse(notes, isHeaderOrFooter)),
      })),
      ...office.listRelated(part, "comments").map((comments) => ({
        title: `comments on ${title}`,
        text: findAll(office.parse(comments), "text", "txBody")
          .map((one) => (one.name === "text" ? one.text : readOfficeText(office, comments, one)))
          .join("\n"),
      })),
    ];
  });
  const background = { title: "slide masters and layouts", text: [...backgrounds.values()].filter(Boolean).join("\n") };
  return { sections: [...sections, background], gaps: office.gaps };
}

const findPlaceholder = (shape: XmlElement): XmlElement | undefined => findChild(shape, "nvSpPr", "nvPr", "ph");

/** Whether a shape is the number, date, header or footer of a printed page of notes. */
function isHeaderOrFooter(shape: XmlElement): boolean {
  return shape.name === "sp" && /^(sldNum|dt|hdr|ftr)$/.test(findPlaceholder(shape)?.attributes.type ?? "");
}
