import { currentToken, endSession, isIssued } from "./session";

const unauthenticated = 401;

let renewing: Promise<void> | undefined;

/** A refresh token may work only once, so all the calls that find the token expired share one renewal. */
function renewOnce(): Promise<void> {
  renewing ??= import("./oidc")
    .then(({ renew }) => renew())
    .catch(() => undefined) // The token stays as it is, and the person signs in again.
    .finally(() => (renewing = undefined));
  return renewing;
}

function sendWith(token: string | undefined, url: string, request: RequestInit): Promise<Response> {
  const headers = new Headers(request.headers);
  if (token) {
    headers.set("Authorization", `Bearer ${token}`);
  }
  return window.fetch(url, { ...request, headers });
}

/** Is the SDK's `fetch`. It adds the token, renews one that has expired, and otherwise leads to the sign-in. */
export async function sendSignedIn(url: string, request: RequestInit): Promise<Response> {
  const token = currentToken();
  let response = await sendWith(token, url, request);
  if (response.status === unauthenticated && isIssued()) {
    if (currentToken() === token) {
      await renewOnce();
    }
    if (currentToken() !== token) {
      response = await sendWith(currentToken(), url, request);
    }
  }
  if (response.status === unauthenticated) {
    const refusal = (await response
      .clone()
      .json()
      .catch(() => ({}))) as { error?: { message?: string } };
    endSession(token ? (refusal.error?.message ?? "The token was refused.") : "");
  }
  return response;
}
