// Made by `npm run generate`. Do not edit.

export const DEGRADED = "<recalled-memory>\nMemory is unavailable, which is not the same as empty. Do not claim to remember anything.\n</recalled-memory>" as const;
export const TAINTED = "A note recalled earlier in this task has been taken back. Rely only on what is recalled from now on." as const;
export const REFUSAL = "This action was not taken. {reason} Tell the user; do not look for another way to do it." as const;
export const NEXT_STEPS = [
  [
    "This run was given a memory that has since been taken back",
    "The user can ask again in a new conversation."
  ],
  [
    "needs a fresh",
    "The user can ask again once that check has been done."
  ],
  [
    "needs an approval of these exact parameters",
    "It has been requested, and the user can ask again once it is given."
  ],
  [
    "The policy does not declare the action",
    "The user can ask the people who run this service."
  ],
  [
    "",
    "The user can try again later."
  ]
] as const;
export const MAX_TOKENS = 2500 as const;
export const QUERY_CHARS = 2000 as const;
export const OUTAGES = [
  "journal_missing",
  "rate_limited",
  "store_corrupt",
  "unavailable"
] as const;
