import { FleetgateError } from "@fleetgate/client";

import type { Fields } from "@/lib/diff";
import { parseDuration } from "@/lib/duration";
import { InputError } from "@/lib/InputError";
import { parseManifest } from "@/lib/manifest";

// A mistake that the console finds by itself takes the server's shape, so that it too stands beside its field.

export function invalid(field: string, description: string): FleetgateError {
  return new FleetgateError("INVALID_ARGUMENT", `${field}: ${description}`, [
    { "@type": "type.googleapis.com/google.rpc.BadRequest", fieldViolations: [{ field, description }] },
  ]);
}

export function readRequired(field: string, text: string): string {
  if (!text.trim()) {
    throw invalid(field, "is required");
  }
  return text.trim();
}

export function readDuration(field: string, text: string): string | undefined {
  const duration = parseDuration(text);
  if (!duration && text.trim()) {
    throw invalid(field, "must be a duration, such as 30m, 4h or 7d");
  }
  return duration;
}

export function readInteger(field: string, text: string): number | undefined {
  if (!/^(-?\d{1,10})?$/.test(text.trim())) {
    throw invalid(field, "must be a whole number");
  }
  return text.trim() ? Number(text) : undefined;
}

export function readYaml(field: string, text: string): Fields {
  try {
    return parseManifest(text);
  } catch (error) {
    throw error instanceof InputError ? invalid(field, error.message) : error;
  }
}

/** Makes a create's ALREADY_EXISTS an error of the field that holds the id. */
export async function blameTakenId<Answer>(field: string, create: Promise<Answer>): Promise<Answer> {
  try {
    return await create;
  } catch (error) {
    throw error instanceof FleetgateError && error.status === "ALREADY_EXISTS" ? invalid(field, error.message) : error;
  }
}
