import { Client } from "@fleetgate/client";

import { sendSignedIn } from "@/auth/send";

export const client = new Client(location.origin, { fetch: sendSignedIn, attempts: 3 });
