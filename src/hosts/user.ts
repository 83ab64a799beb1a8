/** The person who runs the trial. */
export interface User {
  home: string;
  env: NodeJS.ProcessEnv;
  /** A file's text, or null. */
  read(path: string): string | null;
}
