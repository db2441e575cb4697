import { Activity, type ReactNode } from "react";

import { useCaller } from "@/api/caller";
import { Loaded } from "@/components/states";

import { useSessionEnd } from "./session";
import { SignIn } from "./SignIn";

/**
 * SignedIn shows its children to a caller whom the server accepts, as `dev` does one without a token.
 * When a token expires they are only hidden, so that an open form keeps its input.
 */
export function SignedIn({ children }: { children: ReactNode }) {
  const caller = useCaller();
  const ended = useSessionEnd();
  const interrupted = ended ? caller.data?.principal : undefined;
  return (
    <>
      {ended !== undefined && <SignIn problem={ended} returnTo={location.href} interrupted={interrupted} />}
      {(ended === undefined || interrupted) && (
        <Activity mode={interrupted ? "hidden" : "visible"}>
          <Loaded query={caller}>{() => children}</Loaded>
        </Activity>
      )}
    </>
  );
}
