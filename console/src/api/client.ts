import { Client } from "@fleetgate/client";

export const client = new Client(location.origin, {
  token: () => sessionStorage.getItem("fleetgate.token") ?? undefined,
  attempts: 3,
});
