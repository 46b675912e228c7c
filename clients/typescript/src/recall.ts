import type { Schemas } from "./operations.js";

export class Recall {
  readonly items: Schemas["Item"][];
  /** Things to ask instead of assuming. */
  readonly questions: Schemas["Question"][];
  /** More matched than there was room for. */
  readonly more: boolean;
  /** The store could not decide, so there is nothing here, and that does not mean that it holds nothing. */
  readonly degraded: boolean;
  readonly #prompt: string;

  constructor({ items = [], questions = [], more = false, degraded = false, prompt = "" }: Schemas["Recall"]) {
    this.items = items;
    this.questions = questions;
    this.more = more;
    this.degraded = degraded;
    this.#prompt = prompt;
  }

  /** Give the text for a model: dated, cited and fenced as data. It is empty when there is nothing to say. */
  prompt(): string {
    return this.#prompt;
  }
}
