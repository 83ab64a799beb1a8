// Builds an attempt's trace from its evidence, both as that arrives and when it is read back. The trace comes from the
// wire. If the run has no wire that we can read, it comes from the host's own output alone.
import type { Host } from "../hosts/host.ts";
import type { WireTraits } from "../hosts/wire-traits.ts";
import type { ConversationLog } from "../model/conversation.ts";
import { type HostExit, type Job, listJobServers } from "../model/job.ts";
import { TraceBuilder } from "../trace/builder.ts";
import { addConversation, decideConversationEnd } from "../trace/conversation.ts";
import { addHostAccount } from "../trace/host-account.ts";
import { listLastTurns, type Trace } from "../trace/trace.ts";
import { type HostRules, WireTraceBuilder } from "../trace/wire-builder.ts";
import type { WireEntry } from "../wire/log.ts";

export class Tracer {
  /** The user's side of a conversation. It grows while the host runs. */
  conversation: ConversationLog | undefined;
  readonly #hasReader: boolean;
  readonly #account: TraceBuilder;
  readonly #wire: WireTraceBuilder | null;

  /** `hasWire` is false for evidence that was stored without its model traffic. */
  constructor(host: Host, job: Job, hasWire = true) {
    this.#hasReader = host.reader !== undefined;
    this.#account = new TraceBuilder(host.reader?.() ?? (() => null));
    this.#wire = hasWire && host.wire ? new WireTraceBuilder(buildRules(host, host.wire, job)) : null;
  }

  /** Returns whether the line changed the host's account. */
  pushLine(line: string, source: string): boolean {
    return this.#hasReader && this.#account.push(line, source);
  }

  pushWire(entry: WireEntry): void {
    this.#wire?.push(entry);
  }

  /** `exit` says how the host ended, once it has. */
  trace(exit: HostExit | null = null): Trace {
    const [account, wire] = [this.#account.trace(), this.#wire];
    const isWireUnusable = !wire || (!wire.hasRequests && (wire.hasUnparsed || account.turns.length > 0));
    const own = this.conversation ? { ...account, end: decideConversationEnd(account, this.conversation) } : account;
    const hostsOwn = this.#hasReader || this.conversation ? own : null;
    // Only the user ends a conversation, so a host that exits before that has not finished.
    const ownExit = this.conversation && !own.end ? null : exit;
    const trace = isWireUnusable ? own : addHostAccount(wire.trace(), hostsOwn, ownExit);
    if (this.conversation) addConversation(trace, this.conversation);
    // A host may report its end and then wait for a background sub-agent. If time ran out then, the run had not ended.
    if (exit?.ending === "timeout" && !trace.end?.fault && listLastTurns(trace).some(({ calls }) => calls.length > 0))
      trace.end = null;
    return trace;
  }
}

function buildRules(host: Host, traits: WireTraits, job: Job): HostRules {
  const servers = listJobServers(job);
  return {
    parseAction: (call) => traits.parseAction(call, servers),
    parseOutcome: traits.parseOutcome ?? (({ isError }) => (isError ? "failed" : "ok")),
    answerTool: traits.answerTool,
    removeListing(text) {
      const shown = host.skills.listed(text).flatMap(({ description, parts }) => parts ?? description ?? []);
      // The skill's own text may follow, and where a listing has no clear end it looks like more of a description.
      return shown.reduce((rest, description) => rest.replace(description.split("\n\n", 1)[0] ?? "", ""), text);
    },
  };
}
