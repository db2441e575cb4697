import { Client } from "@fleetgate/client";
import { Button, Center, Divider, Stack, TextInput, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { useApi } from "@/api/queries";
import { Brand } from "@/app/Brand";
import { Notice } from "@/components/Notice";
import { Panel } from "@/components/Page";
import { Loaded } from "@/components/states";

import { keepToken, resumeSession } from "./session";
import { readSettings } from "./settings";

interface Props {
  /** Why the last token or sign-in failed, if one did. */
  problem: string;
  returnTo: string;
  /** The person whose token expired, and whose page waits behind this one. */
  interrupted?: string;
}

export function SignIn({ problem, returnTo, interrupted }: Props) {
  useDocumentTitle("Sign in · fleetgate");
  const settings = useApi(["settings"], readSettings, { live: false });
  const enter = async (token: string, source: "issuer" | "pasted") => {
    const { principal } = await new Client(location.origin, { token }).getCaller();
    keepToken(token, source);
    if (interrupted && principal === interrupted) {
      resumeSession();
    } else {
      // A fresh page keeps nothing that the last person could see.
      history.replaceState(null, "", returnTo);
      location.reload();
    }
  };
  const askIssuer = useMutation({
    mutationFn: async () => {
      const { startSignIn, signInBeside } = await import("./oidc");
      await (interrupted ? enter(await signInBeside(), "issuer") : startSignIn(returnTo));
    },
  });
  return (
    <Center component="main" mih="90dvh" p="md">
      <Stack w={400} maw="100%" gap="lg">
        <Center>
          <Brand />
        </Center>
        <Panel>
          <Stack p="xs">
            <Title order={1} fz={20}>
              Sign in
            </Title>
            {problem && (
              <Notice tone="warn" title="Please sign in again">
                {problem}
              </Notice>
            )}
            {askIssuer.error && (
              <Notice tone="bad" title="The sign-in did not succeed">
                {askIssuer.error.message}
              </Notice>
            )}
            <Loaded query={settings}>
              {({ issuer }) => (
                <>
                  {issuer && (
                    <>
                      <Button loading={askIssuer.isPending} onClick={() => askIssuer.mutate()}>
                        Continue with {new URL(issuer).host}
                      </Button>
                      <Divider label="or" />
                    </>
                  )}
                  <TokenForm enter={(token) => enter(token, "pasted")} secondary={Boolean(issuer)} />
                </>
              )}
            </Loaded>
          </Stack>
        </Panel>
      </Stack>
    </Center>
  );
}

function TokenForm({ enter, secondary }: { enter: (token: string) => Promise<void>; secondary: boolean }) {
  const [text, setText] = useState("");
  const check = useMutation({
    mutationFn: async () => {
      const token = text.trim().replace(/^bearer\s+/i, "");
      if (!/^[!-~]+$/.test(token)) {
        throw new Error("A token has no spaces, line breaks or invisible characters. Copy it again.");
      }
      await enter(token);
    },
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        check.mutate();
      }}
    >
      <Stack gap="sm">
        <TextInput
          type="password"
          label="Token"
          description="It is kept in this tab only."
          required
          withAsterisk={false}
          autoComplete="off"
          value={text}
          onChange={(event) => setText(event.currentTarget.value)}
          error={check.error?.message}
        />
        <Button type="submit" variant={secondary ? "default" : "filled"} loading={check.isPending}>
          Use this token
        </Button>
      </Stack>
    </form>
  );
}
