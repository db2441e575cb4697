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

function keep({ id_token: token }: User): void {
  if (!token) {
    throw new Error("The issuer sent no ID token.");
  }
  keepToken(token, "issuer");
}

/** Leaves for the issuer, by the code flow with PKCE. */
export async function startSignIn(returnTo: string): Promise<void> {
  const manager = await newManager();
  const { scopes_supported: offered = [] } = await manager.metadataService.getMetadata();
  const scopes = ["openid", "email", "profile", ...scopesIfOffered.filter((scope) => offered.includes(scope))];
  await manager.signinRedirect({ scope: scopes.join(" "), state: returnTo });
}

/** Trades the code in the URL for a token, and returns the page that the person wanted. */
export async function finishSignIn(): Promise<string> {
  const user = await (await newManager()).signinRedirectCallback();
  keep(user);
  return user.state as string;
}

/** Gets a new token, if the issuer gave a refresh token. */
export async function renew(): Promise<void> {
  const manager = await newManager();
  const user = (await manager.getUser())?.refresh_token && (await manager.signinSilent());
  if (user) {
    keep(user);
  }
}
