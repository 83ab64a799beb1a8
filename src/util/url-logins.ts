// Keeps the login in a URL out of messages and stored files.

/** A text less the login and the query of each URL in it. Either may be a secret. */
export function withoutLogins(text: string): string {
  // A password may hold a slash, and a path an at sign.
  return text.replace(/(:\/\/)([^\s/:]*:(?!\d+\/)\S*|[^\s/]*)@/g, "$1").replace(/(:\/\/[^\s?']*)\?[^\s']*/g, "$1");
}

/** A text less every part of the login in `source`. Git repeats parts of a URL that it could not parse. */
export function withoutLoginOf(source: string, text: string): string {
  const login = /:\/\/(\S*)@/.exec(source)?.[1] ?? "";
  const secrets = login.split(/[:/@]/).filter(({ length }) => length > 3);
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), withoutLogins(text));
}

/** The line of git's message that says why `source` failed. */
export function causeIn(message: string, source: string): string {
  const [line = ""] = message.split("\n").filter((one) => !/^(warning|hint):/i.test(one));
  return withoutLoginOf(source, line)
    .replace(/^(fatal|error): /, "")
    .replace(/[.\s]+$/, "");
}
