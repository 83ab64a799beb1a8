const SESSION_MINUTES = 45;

export const hasExpired = (session, now) => now - session.startedAt > SESSION_MINUTES * 60_000;

export const isLockedOut = (account) => account.failedLogins >= 5;
