// `skill role`: shows a role, or edits its file while keeping the comments and the layout.
import type { Document, YAMLSeq } from "yaml";
import { type LibrarySnapshot, openSnapshot } from "../../library/library-snapshot.ts";
import { parsePin, parseRole, type RoleFile } from "../../library/role-file.ts";
import { isPlainName } from "../../skill/skill-file.ts";
import { makeFileEntry } from "../../snapshot/tree.ts";
import { InputError, RefusedError } from "../../util/errors.ts";
import { loadYaml } from "../../util/yaml.ts";
import { type LibraryOptions, resolveUser } from "./access.ts";
import type { Edit } from "./commit.ts";
import { transact } from "./transaction.ts";

export interface RoleOptions extends LibraryOptions {
  /** Each is NAME or NAME@VERSION. */
  add?: readonly string[];
  /** The role may change the added skills too. */
  write?: boolean;
  remove?: readonly string[];
  message?: string;
}

export interface RoleListing {
  name: string;
  /** Each is NAME or NAME@VERSION. */
  skills: string[];
  writes: string[];
  /** The commit, if the role was changed. */
  version: string | null;
  notes: string[];
}

/** Shows a role, after any changes that `options` ask for. The first `add` makes it. */
export async function editRole(name: string, options: RoleOptions): Promise<RoleListing> {
  const { library, role, add = [], remove = [], write } = options;
  if (write && add.length === 0)
    throw new InputError({ place: "--write", message: "needs the skill: --add NAME --write." });
  const listing = ({ skills, writes }: RoleFile, version: string | null, notes: string[]): RoleListing => {
    const pins = skills.map((pin) => (pin.version === undefined ? pin.name : `${pin.name}@${pin.version}`));
    return { name, skills: pins, writes, version, notes };
  };
  if (add.length + remove.length === 0) {
    const snapshot = openSnapshot(library, resolveUser(options));
    return listing(snapshot.readRole(name), null, snapshot.source.notes);
  }
  if (role)
    throw new RefusedError(
      `A role may not change roles, and this runs as ${role}. Hand the change to whoever keeps the library.`,
    );

  let text = "";
  const { snapshot, version } = await transact(library, resolveUser(options), (now): Edit => {
    const file = now.readRoleBytes(name);
    const path = file?.path ?? `roles/${name}.yaml`;
    const { document } = file || add.length === 0 ? now.readRoleForEdit(name) : parseRole("", path);
    const before = JSON.stringify(document);
    editDocument(document, now, options);
    text = document.toString({ lineWidth: 0, flowCollectionPadding: false });
    const saved = file?.bytes.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
    const bytes = file && JSON.stringify(document) === before ? file.bytes : Buffer.from(saved);
    const steps = [
      ...remove.map((one) => `remove ${one}`),
      ...add.map((one) => `add ${one}${write ? " with writes" : ""}`),
    ];
    const message = options.message ?? `Role ${name}: ${steps.join(", ")}`;
    return { paths: [path], entries: [makeFileEntry(path, bytes)], message, read: file?.bytes };
  });
  return listing(parseRole(text, name), version, snapshot.source.notes);
}

function editDocument(
  document: Document,
  snapshot: LibrarySnapshot,
  { add = [], remove = [], write }: RoleOptions,
): void {
  // Where `writes` is an alias of `skills`, adding a skill must not grant it.
  const { visit, isSeq } = loadYaml();
  visit(document, {
    Alias(_, alias) {
      const value = alias.resolve(document)?.toJSON();
      const node = document.createNode(value, { flow: true });
      return Object.assign(node, { comment: alias.comment, commentBefore: alias.commentBefore });
    },
  });
  for (const { name } of remove.map(parsePin)) {
    const lists = ["skills", "writes"].map((key) => document.get(key, true)).filter((list) => isSeq(list));
    if (!lists.map((list) => removeFromList(list, name)).includes(true))
      throw new InputError({
        place: "--remove",
        message: `the role has no ${name}. Leave the flag out to see what it has.`,
      });
  }
  for (const pin of add) {
    const { name, version } = parsePin(pin);
    if (write && version === undefined && isPlainName(name) && !snapshot.skills.has(name)) {
      snapshot.source.notes.push(`The library has no ${name} yet. The role may add it, and then gets it.`);
      addToList(document, "skills", name, name);
    } else {
      const skill = snapshot.skill(name, version, "--add");
      // `HEAD~1` would name another version after this very commit.
      addToList(document, "skills", name, /^HEAD$|[~^]/.test(version ?? "") ? `${name}@${skill.version()}` : pin);
    }
    if (write) addToList(document, "writes", name, name);
  }
}

const namesSkill = (item: unknown, name: string): boolean => parsePin(String(item).trim()).name === name;

function addToList(document: Document, key: string, name: string, value: string): void {
  const { isNode, isScalar, isSeq, isMap, YAMLMap, YAMLSeq } = loadYaml();
  const found = isMap(document.contents) ? document.get(key, true) : undefined;
  const list = isSeq(found) ? found : new YAMLSeq();
  if (list !== found) {
    if (isNode(found)) list.commentBefore = found.comment ?? found.commentBefore;
    if (!isMap(document.contents))
      document.contents = Object.assign(new YAMLMap(), { commentBefore: document.contents?.comment });
    document.set(key, list);
  }
  const present = list.items.filter((item) => namesSkill(item, name));
  for (const item of present) if (isScalar(item)) item.value = value;
  if (present.length === 0) list.add(document.createNode(value));
}

/** Removes a skill from a list. A comment above it may be the heading of a group, so the comment stays. */
function removeFromList(list: YAMLSeq, name: string): boolean {
  const index = list.items.findIndex((item) => namesSkill(item, name));
  if (index < 0) return false;
  const { isNode } = loadYaml();
  const [gone] = list.items.splice(index, 1);
  const next = list.items[index];
  const above = isNode(gone) ? gone.commentBefore : null;
  if (above && isNode(next)) next.commentBefore = [above, next.commentBefore].filter(Boolean).join("\n");
  else if (above) list.comment = [above, list.comment].filter(Boolean).join("\n");
  removeFromList(list, name);
  return true;
}
