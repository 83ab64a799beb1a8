import { InputError } from "../../model/errors.ts";

/** What every `skill` command is given. */
export interface LibraryFlags {
  library?: string;
  role?: string;
  json?: boolean;
}

export function locationIn({ library }: LibraryFlags): string {
  if (library?.trim()) return library;
  const message = "no library is named. Give a folder or a git URL, here or in SKILLTRIAL_LIBRARY.";
  throw new InputError({ place: "--library", message });
}
