import { type User, UserManager } from "oidc-client-ts";

import { keepToken } from "./session";
import { readSettings } from "./settings";

/** Some issuers give groups and refresh tokens only for these scopes, and others refuse a scope that they lack. */
const scopesIfOffered = ["groups", "offline_access"];

async function newManager(): Promise<UserManager> {
  const { issuer = "", clientId = "" } = await readSettings();
  return new UserManager({
    authority: issuer,
    client_id: clientId,
    redirect_uri: `${location.origin}${import.meta.env.BASE_URL}callback`,
    automaticSilentRenew: false,
    requestTimeoutInSeconds: 20,
  });
}

function tokenOf({ id_token: token }: User): string {
  if (!token) {
    throw new Error("The issuer sent no ID token.");
  }
  return token;
}

async function scopeFor(manager: UserManager): Promise<string> {
  const { scopes_supported: offered = [] } = await manager.metadataService.getMetadata();
  return ["openid", "email", "profile", ...scopesIfOffered.filter((scope) => offered.includes(scope))].join(" ");
}

/** Leaves for the issuer, by the code flow with PKCE. */
export async function startSignIn(returnTo: string): Promise<void> {
  const manager = await newManager();
  await manager.signinRedirect({ scope: await scopeFor(manager), state: returnTo });
}

/** Signs in through a second window, so that this page stays as it is, and returns the token. */
export async function signInBeside(): Promise<string> {
  const manager = await newManager();
  return tokenOf(await manager.signinPopup({ scope: await scopeFor(manager), popupAbortOnClose: true }));
}

/** Trades the code in the URL for a token, and goes to the page that was wanted. A second window hands the code to the first. */
export async function finishSignIn(): Promise<void> {
  const user = await (await newManager()).signinCallback();
  if (user) {
    keepToken(tokenOf(user), "issuer");
    location.replace(user.state as string);
  }
}

/** Gets a new token, if the issuer gave a refresh token. */
export async function renew(): Promise<void> {
  const manager = await newManager();
  const user = (await manager.getUser())?.refresh_token && (await manager.signinSilent());
  if (user) {
    keepToken(tokenOf(user), "issuer");
  }
}
