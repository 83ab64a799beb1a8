// Keeps the login in a URL out of messages and stored files.

/** Removes the login and the query from each URL in a text, since either may be a secret. */
export function stripLogins(text: string): string {
  // A password may hold a slash, and a path an at sign.
  return text.replace(/(:\/\/)([^\s/:]*:(?!\d+\/)\S*|[^\s/]*)@/g, "$1").replace(/(:\/\/[^\s?']*)\?[^\s']*/g, "$1");
}

/** Also hides every part of the login in `source`, since git repeats parts of a URL that it could not parse. */
export function redactLogin(source: string, text: string): string {
  const login = /:\/\/(\S*)@/.exec(source)?.[1] ?? "";
  const secrets = login.split(/[:/@]/).filter(({ length }) => length > 3);
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), stripLogins(text));
}

/** Returns the line of git's message that says why `source` failed, without its login. */
export function findGitCause(message: string, source: string): string {
  const [line = ""] = message.split("\n").filter((one) => !/^(warning|hint):/i.test(one));
  return redactLogin(source, line)
    .replace(/^(fatal|error): /, "")
    .replace(/[.\s]+$/, "");
}
