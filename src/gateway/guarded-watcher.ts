// Wraps a watcher so that its mistakes cannot disturb a connection or end the process.
import type { ResponseWatcher, Watcher } from "./session-spec.ts";

/** A failure of `onRequest` is still thrown, since a request that was not seen must not be forwarded. */
export function guardWatcher(watcher: Watcher): Watcher {
  return {
    async onRequest(request) {
      const response = await watcher.onRequest(request);
      return response && guardResponseWatcher(response);
    },
    onBlocked: (address) => callSafely(() => watcher.onBlocked(address)),
    onBadRequest: (message) => callSafely(() => watcher.onBadRequest(message)),
    onUntrusted: (host) => callSafely(() => watcher.onUntrusted(host)),
  };
}

/** `onSent` and `onEnd` are passed on once, and nothing is passed on after `onEnd`. */
function guardResponseWatcher(watcher: ResponseWatcher): ResponseWatcher {
  let isSent = false;
  let isEnded = false;
  return {
    onSent() {
      if (isSent || isEnded) return;
      isSent = true;
      callSafely(() => watcher.onSent?.());
    },
    onHead: (status, headers) => callSafely(() => isEnded || watcher.onHead(status, headers)),
    onData: (chunk) => callSafely(() => isEnded || watcher.onData(chunk)),
    onEnd(failure) {
      if (isEnded) return;
      isEnded = true;
      callSafely(() => watcher.onEnd(failure));
    },
  };
}

function callSafely(call: () => unknown): void {
  try {
    const result = call();
    if (result instanceof Promise) result.catch(() => {});
  } catch {
    // A watcher reports its own failures. The gateway has no one else to tell.
  }
}
