import { useQuery } from "@tanstack/react-query";

import { Loading } from "@/components/states";

import { finishSignIn } from "./oidc";
import { SignIn } from "./SignIn";

/** Callback is where the issuer sends people back to. */
export default function Callback() {
  // A query, since the code can be used only once, however often this is rendered.
  const { error } = useQuery({
    queryKey: ["finishSignIn"],
    queryFn: async () => {
      await finishSignIn();
      return null;
    },
    staleTime: "static",
  });
  return error ? <SignIn problem={error.message} returnTo={import.meta.env.BASE_URL} /> : <Loading />;
}
