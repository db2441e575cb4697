import { type MutableResponse, type MutableToken, OAuth2Server } from "oauth2-mock-server";

import { expect, expectAccessible, test } from "./harness";
import { startServe, tokenFlag } from "./harness/server";

test.describe.configure({ mode: "default" });
test.use({ person: null });

const issuer = new OAuth2Server();
let server: Awaited<ReturnType<typeof startServe>>;
/** How many seconds the next ID token lasts, and whether the issuer renews one. */
const next = { lifetime: 3600, renews: true };
const grants: Record<string, string>[] = [];

test.beforeAll(async () => {
  await issuer.issuer.keys.generate("ES256");
  await issuer.start(0, "127.0.0.1");
  issuer.issuer.url = `http://127.0.0.1:${issuer.address().port}`;
  issuer.service.on("beforeTokenSigning", ({ payload }: MutableToken) => {
    Object.assign(payload, { email: "viewer@example.com", email_verified: true, exp: payload.iat + next.lifetime });
  });
  issuer.service.on("beforeResponse", (response: MutableResponse, { body }: { body: Record<string, string> }) => {
    grants.push(body);
    if (body.grant_type === "refresh_token" && !next.renews) {
      Object.assign(response, { statusCode: 400, body: { error: "invalid_grant" } });
    }
    next.lifetime = 3600;
  });
  const oidc = [`--oidc-issuer=${issuer.issuer.url}`, "--oidc-audience=fleetgate", "--console-client-id=console"];
  server = await startServe(process.env.DATA_DIR ?? "", tokenFlag, "--admin=user:admin@example.com", ...oidc);
});

test.afterAll(() => Promise.all([server.stop(), issuer.stop()]));

test("the issuer signs a person in, renews their token, and leads back to the same page", async ({ page, api }) => {
  const wanted = `${server.url}/console/clusters?show=drifted&q=no-such`;
  const signIn = page.getByRole("button", { name: /^Continue with/ });
  const person = page.getByRole("button", { name: "viewer@example.com" });
  await page.goto(wanted);
  await expect(signIn).toBeVisible();
  await expectAccessible(page);

  await test.step("an expired token that cannot be renewed leads back to the sign-in", async () => {
    Object.assign(next, { lifetime: -1, renews: false });
    await signIn.click();
    await expect(page.getByText("has expired")).toBeVisible();
    await expect(page).toHaveURL(wanted);
    expect(grants[0]).toMatchObject({
      grant_type: "authorization_code",
      code_verifier: expect.stringMatching(/.{43}/),
    });
  });

  await test.step("one that can be renewed is, unnoticed", async () => {
    Object.assign(next, { lifetime: -1, renews: true });
    await signIn.click();
    await expect(page.getByText("No cluster matches")).toBeVisible();
    await expect(page).toHaveURL(wanted);
    expect(grants.slice(2).map((grant) => grant.grant_type)).toEqual(["authorization_code", "refresh_token"]);
  });

  await test.step("an open form outlasts a token", async () => {
    const name = page.getByRole("textbox", { name: "Name", exact: true });
    await page.goto(`${server.url}/console/new-rollout`);
    await name.fill("spring");
    next.renews = false;
    await page.evaluate(() => sessionStorage.setItem("fleetgate.token", "stale"));
    // An event makes the page read again.
    await api.createProject({}, { projectId: "signed-out" });
    await signIn.click();
    await expect(name).toHaveValue("spring");
  });

  await person.click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await page.reload();
  await expect(signIn).toBeVisible();

  await page.goto(`${server.url}/console/callback?code=stale&state=stale`);
  await expect(page.getByText("Please sign in again")).toBeVisible();
});

test("a pasted token is checked, and a stopped server shows as a lost watch", async ({ page }) => {
  const token = page.getByLabel("Token");
  await page.goto(server.url);
  for (const [text, problem] of [
    ["wrong", "is not known"],
    ["ad\u200bmin", "invisible characters"],
  ] as const) {
    await token.fill(text);
    await token.press("Enter");
    await expect(page.getByText(problem)).toBeVisible();
  }
  await token.fill(" Bearer admin ");
  await token.press("Enter");
  await expect(page.getByRole("button", { name: "admin@example.com" })).toBeVisible();
  await expect(page.getByText("Live", { exact: true })).toBeVisible();

  await server.stop();
  await expect(page.getByText("Live updates are lost")).toBeVisible();
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
});
