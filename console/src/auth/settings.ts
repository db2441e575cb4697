/** The server's sign-in settings. They are empty if people paste a token. */
export interface Settings {
  issuer?: string;
  clientId?: string;
}

export async function readSettings(): Promise<Settings> {
  const response = await window.fetch(`${import.meta.env.BASE_URL}settings.json`);
  if (!response.ok) {
    throw new Error(`The sign-in settings could not be read: HTTP ${response.status}.`);
  }
  return (await response.json()) as Settings;
}
