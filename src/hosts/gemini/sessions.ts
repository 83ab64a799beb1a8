// Reads users' own Gemini CLI sessions for `usage`: saved chats, and the streams of headless runs.
import { basename, dirname, join } from "node:path";
import { contentText, type Fields, fields, list, text, time } from "../../util/json.ts";
import { recycleReader, type SavedEvent, type SavedFile, type SavedReader, type SavedSessions } from "../sessions.ts";
import { findFolder } from "./login.ts";
import { reader } from "./reader.ts";

/** Matches the messages that the host writes in the user's name. */
const NOT_TYPED = /^\s*<(session_context|state_snapshot|hook_context)>/;
/** Matches what the host appends to a prompt: the files that it names, and hooks' context. */
const ADDED = /\s*(--- Content from referenced files ---|<hook_context>).*/s;

export const saved: SavedSessions = {
  folders: (user) => [findFolder(user, "tmp")],
  pattern: /\/chats\/.+\.jsonl?$/,
  open(line, file) {
    if (line.type === "init" && "session_id" in line) return createStreamReader();
    if (text(line.sessionId) && "projectHash" in line) return createSavedReader(line, file);
    // A file that has lost its first line is known by a reply or a call.
    if (line.type === "tool_use" && "tool_name" in line && "tool_id" in line) return createStreamReader();
    return line.type === "gemini" && "id" in line ? createSavedReader({ sessionId: file.path }, file) : null;
  },
};

function createStreamReader(): SavedReader {
  const read = recycleReader(reader);
  let part = "";
  return (line) => {
    if (line.type === "init") {
      part = text(line.timestamp);
      return [{ type: "session", id: text(line.session_id) || null, part, source: "stream" }];
    }
    const events = read(line)?.map(
      (event): SavedEvent =>
        event.type === "total" ? { type: "spent", account: "stream", key: part, tokens: event.tokens } : event,
    );
    return events
      ? [{ type: "clock", at: time(line.timestamp) }, ...(line.role === "user" ? parsePrompt(line) : []), ...events]
      : null;
  };
}

function createSavedReader(header: Fields, { path, read: readFile }: SavedFile): SavedReader {
  const createChatReader = (): ReturnType<typeof reader> => {
    const read = reader();
    read(header, "chat");
    return read;
  };
  // This reader is replaced rarely: it holds only ids, and needs them to recognise what a compression repeats.
  const read = recycleReader(createChatReader, "chat", 100_000);
  const readMessage = (line: Fields): SavedEvent[] | null => {
    const events = read(line);
    if (!events) return null;
    return [
      { type: "clock", at: time(line.timestamp) },
      ...(line.type === "user" ? [...parsePrompt(line), ...findAdditions(contentText(line.content))] : []),
      ...events.map(
        (event): SavedEvent =>
          event.type === "usage" ? { ...event, type: "request", id: `${id} ${event.id}` } : event,
      ),
      // Older versions store a result only beside its call.
      ...list(line.toolCalls).flatMap((call) => read({ ...line, type: "user", content: fields(call).result }) ?? []),
    ];
  };
  const [id, subagent] = [text(header.sessionId), header.kind === "subagent"];
  const cwd = readFile(join(path.replace(/\/chats\/.*$/, ""), ".project_root"))?.trim();
  // A sub-agent's file lies in a folder that is named after its parent.
  const parent = subagent && basename(dirname(dirname(path))) === "chats" ? [basename(dirname(path))] : [];
  const opening: SavedEvent[] = [
    { type: "session", id, part: id, source: "saved", cwd, subagent },
    ...parent.map((other) => ({ type: "link", id: other }) as const),
  ];
  return (line) => {
    const own = line === header ? [] : readMessage(line);
    // Older versions write one document, with all the messages in it.
    const messages = list(line.messages ?? fields(line.$set).messages).flatMap(
      (one) => readMessage(fields(one)) ?? [{ type: "unknown", record: fields(one) } as const],
    );
    return own && [...opening.splice(0), ...own, ...messages];
  };
}

/** Finds what the host added to a prompt: the files that it names with @, and hooks' context. */
function findAdditions(said: string): SavedEvent[] {
  const paths = [...said.matchAll(/^Content from @(.+):$/gm)].map(([, path = ""]) => path);
  const hooks = said.match(/<hook_context>.*?<\/hook_context>/gs) ?? [];
  return [
    ...paths.map((path) => ({ type: "attachment", path }) as const),
    ...hooks.map((added) => ({ type: "context", text: added }) as const),
  ];
}

function parsePrompt(line: Fields): SavedEvent[] {
  const said = contentText(line.displayContent ?? line.content);
  return !said || NOT_TYPED.test(said) ? [] : [{ type: "prompt", text: said.replace(ADDED, "") }];
}
