/// <reference lib="esnext.disposable" preserve="true" />
import { hasCode, isOutage, MemvouchError } from "./errors.js";
import { DEGRADED } from "./generated/constants.js";
import type { Arguments, Given, Result, RunOperation, Schemas } from "./operations.js";
import { Recall } from "./recall.js";
import type { Transport } from "./transport.js";

type Rest<Name extends RunOperation, First extends string> = Omit<Arguments<Name>, First>;

/** Leave to take one action, with the parameters that were authorized. */
export interface Permit {
  readonly id: string;
  /** Record what the action did, so that a revocation can name it. */
  record(effect?: unknown): Promise<void>;
}

const AFTER_CLOSING: RunOperation[] = ["run.tainted", "run.record_effect", "run.check_answer", "run.feedback"];

/** One task of one agent. What it writes takes its scope, and what it is given is traced. */
export class Run {
  readonly id: string;
  /** Report a failure that the task carries on from. */
  readonly warn: (message: string) => void;
  readonly #transport: Transport;
  readonly #opening: Schemas["Opening"];
  #opened?: Promise<unknown>;
  #closed = false;

  constructor(transport: Transport, opening: Schemas["Opening"]) {
    // Made here and not by the server, so that opening it again is harmless.
    this.id = opening.run_id ?? `run_${crypto.randomUUID().replaceAll("-", "")}`;
    this.warn = transport.warn;
    this.#transport = transport;
    this.#opening = structuredClone({ ...opening, run_id: this.id });
  }

  /** Call any operation of a run by its name. The first call opens the run. */
  async call<Name extends RunOperation>(name: Name, ...[given]: Given<Name>): Promise<Result<Name>> {
    const send = () => this.#transport.send(name, given ?? {}, this.id) as Promise<Result<Name>>;
    if (this.#closed) {
      if (AFTER_CLOSING.includes(name)) return send();
      throw new MemvouchError("run_closed", `Run ${this.id} is closed. Resume it by its \`run_id\`.`);
    }
    await this.#open();
    try {
      return await send();
    } catch (error) {
      if (!hasCode(error, "run_erased")) throw error;
      this.#opened = undefined;
      await this.#open();
      return send();
    }
  }

  /** Keep a transcript, one memory a message. Reading the same one again changes nothing. */
  ingest(messages: Arguments<"run.ingest">["messages"], options?: Rest<"run.ingest", "messages">) {
    return this.call("run.ingest", { ...options, messages });
  }

  /** Record what the host saw, as evidence for a note. */
  observe(text: string, options: Rest<"run.observe", "text">) {
    return this.call("run.observe", { ...options, text });
  }

  /** Put one note to the gate. Its `state` says whether it is in use or waits for a person. */
  remember(text: string, options?: Rest<"run.remember", "text">) {
    return this.call("run.remember", { ...options, text });
  }

  /** Give the memories that pass every check. In an outage there are none, and `degraded` is true. */
  recall(query: string, options?: Rest<"run.recall", "query">): Promise<Recall> {
    return this.#degrading(this.call("run.recall", { ...options, query }));
  }

  /** Give what bears on any request, such as a name or an allergy. */
  profile(options?: Arguments<"run.profile">): Promise<Recall> {
    return this.#degrading(this.call("run.profile", options));
  }

  /** Lift the run's taint. Put the result in the place of all earlier recalls. */
  rebuild(): Promise<Recall> {
    return this.#degrading(this.call("run.rebuild"));
  }

  /** Erase a memory, or what matches these words, in the run's scope. */
  forget(what: NonNullable<Arguments<"run.forget">["what"]>, options?: Rest<"run.forget", "what">) {
    return this.call("run.forget", { ...options, what });
  }

  /** Say whether something that the run was given has since been taken back. */
  tainted(): Promise<boolean> {
    return this.call("run.tainted");
  }

  /** Record that the host has just done a check that the policy asks for. */
  async attest(name: string): Promise<void> {
    await this.call("run.attest", { name });
  }

  /** Permit one action with these parameters, or throw with the code `denied`, as also in an outage. */
  async authorize(action: string, parameters: Record<string, unknown> = {}): Promise<Permit> {
    const { permit_id } = await this.call("run.authorize", { action, parameters }).catch((cause) => {
      if (!isOutage(cause)) throw cause;
      const message = `The store cannot decide, so '${action}' is denied. ${cause.message}`;
      throw new MemvouchError("denied", message, { cause });
    });
    return {
      id: permit_id,
      record: async (effect) => void (await this.call("run.record_effect", { permit_id, effect })),
    };
  }

  /** End the run. Its attestations end with it. */
  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    if (!this.#opened) return;
    try {
      await this.#opened;
      await this.#transport.send("run.close", {}, this.id);
    } catch (error) {
      if (!isOutage(error)) throw error;
      this.warn(`${error.message} The run will close by itself.`);
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #open(): Promise<unknown> {
    return (this.#opened ??= this.#transport.send("runs.open", this.#opening).catch((error) => {
      this.#opened = undefined;
      throw error;
    }));
  }

  async #degrading(reply: Promise<Schemas["Recall"]>): Promise<Recall> {
    try {
      return new Recall(await reply);
    } catch (error) {
      if (!isOutage(error)) throw error;
      this.warn(`${error.message} This recall is degraded.`);
      return new Recall({ degraded: true, prompt: DEGRADED });
    }
  }
}
