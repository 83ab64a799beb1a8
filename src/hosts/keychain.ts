// Describes logins that a host keeps in the macOS Keychain.
import { join } from "node:path";
import type { Login, LoginCommand } from "./credentials.ts";
import type { KeychainItem, User } from "./user.ts";

export const findKeychainFolder = ({ home }: Pick<User, "home">): string => join(home, "Library/Keychains");

/** Lists the files that `security` reads to find an item. It looks for them under HOME. */
export const listKeychainFiles = (user: Pick<User, "home">): string[] =>
  ["login.keychain-db", "metadata.keychain-db"].map((name) => join(findKeychainFolder(user), name));

/** Builds the command that finds an item. It prints no secret, so macOS asks the user nothing. */
export function buildKeychainQuery({ service, account }: KeychainItem): string[] {
  return ["security", "find-generic-password", ...(account ? ["-a", account] : []), "-s", service];
}

/** Returns the login that an item holds, or null if there is no such item. It is not read until a real run needs it. */
export function findKeychainLogin(
  user: User,
  item: KeychainItem,
  source: string,
  parse: LoginCommand["parse"],
): Login | null {
  return user.hasKeychainItem?.(item)
    ? { source, command: { argv: [...buildKeychainQuery(item), "-w"], parse } }
    : null;
}
