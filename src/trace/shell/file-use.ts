/** What one program does with files, in paths as it was given them. */
export interface FileUse {
  /** Files whose text it prints. `-` is its standard input. */
  shows?: string[];
  writes?: string[];
  /** It also shows or writes files that its words do not name. */
  showsMore?: boolean;
  writesMore?: boolean;
}
