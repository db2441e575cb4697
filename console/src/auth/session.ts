import { useSyncExternalStore } from "react";

/** The token lasts as long as the tab. The browser sends it nowhere by itself, as it would a cookie. */
const tokenKey = "fleetgate.token";
/** Is set if the token came from the issuer, which may renew it. */
const issuedKey = "fleetgate.issued";

/** Why the person must sign in. It is empty on their first visit. */
let ended: string | undefined;
const listeners = new Set<() => void>();

export function currentToken(): string | undefined {
  return sessionStorage.getItem(tokenKey) ?? undefined;
}

export function isIssued(): boolean {
  return sessionStorage.getItem(issuedKey) !== null;
}

export function keepToken(token: string, source: "issuer" | "pasted"): void {
  sessionStorage.setItem(tokenKey, token);
  if (source === "issuer") {
    sessionStorage.setItem(issuedKey, "");
  } else {
    sessionStorage.removeItem(issuedKey);
  }
}

/** Forgets the tokens, and shows the sign-in in place of the page, whose URL stays. */
export function endSession(why: string): void {
  if (ended === undefined) {
    sessionStorage.clear();
    ended = why;
    listeners.forEach((notify) => notify());
  }
}

/** Shows the page again, as it was when the session ended. */
export function resumeSession(): void {
  ended = undefined;
  listeners.forEach((notify) => notify());
}

function subscribe(notify: () => void): () => void {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export function useSessionEnd(): string | undefined {
  return useSyncExternalStore(subscribe, () => ended);
}
