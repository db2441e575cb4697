import { type Locator, type Page, expect } from "@playwright/test";

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });

/** Opens the dialog behind a button, which ignores clicks until the server has said that the person may. */
export async function open(page: Page, name: string): Promise<Locator> {
  await expect(button(page, name)).toHaveAttribute("aria-disabled", "false");
  await button(page, name).click();
  return page.getByRole("dialog");
}

/** Presses a dialog's last button, and waits for the write to be accepted. */
export async function confirm(dialog: Locator, name: string): Promise<void> {
  await button(dialog, name).click();
  await expect(dialog).toBeHidden();
}

export async function expectDenied(page: Page, name: string, role: string): Promise<void> {
  await expect(button(page, name)).toBeDisabled();
  await expect(button(page, name)).toHaveAttribute("aria-description", new RegExp(`You need the ${role} role`));
}

/** Posts to the simulator, as a platform's own console or a fault would. */
export async function simulate(page: Page, path: string, data: object = {}): Promise<void> {
  await expect(await page.request.post(`${process.env.SIMULATOR_URL}/${path}`, { data })).toBeOK();
}
