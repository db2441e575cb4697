import type { ReactNode } from "react";

import { useCaller } from "@/api/caller";
import { Loaded } from "@/components/states";

import { useSessionEnd } from "./session";
import { SignIn } from "./SignIn";

/** SignedIn shows its children to a caller whom the server accepts, as `dev` does one without a token. */
export function SignedIn({ children }: { children: ReactNode }) {
  const caller = useCaller();
  const ended = useSessionEnd();
  if (ended !== undefined) {
    return <SignIn problem={ended} returnTo={location.href} />;
  }
  return <Loaded query={caller}>{() => children}</Loaded>;
}
