import { OUTAGES } from "./generated/constants.js";

/** Why a call was not carried out. The code is stable, and the message says what to do. */
export class MemvouchError extends Error {
  override readonly name = "MemvouchError";

  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Say whether the store could not decide. A change that failed in this way may or may not have been made. */
export function isOutage(error: unknown): error is MemvouchError {
  return hasCode(error, ...OUTAGES);
}

export function hasCode(error: unknown, ...codes: string[]): error is MemvouchError {
  return error instanceof MemvouchError && codes.includes(error.code);
}
