import type { Given, Operation, Result, RunOperation, Schemas } from "./operations.js";
import { Run } from "./run.js";
import { type Options, Transport } from "./transport.js";

export { isOutage, MemvouchError } from "./errors.js";
export type { Arguments, Operation, Result, Schemas } from "./operations.js";
export type { Recall } from "./recall.js";
export type { Permit, Run } from "./run.js";
export type { Options } from "./transport.js";

/** A store on a server. Making one sends nothing, so a server that is down does not stop a program from starting. */
export class Memvouch {
  readonly #transport: Transport;

  constructor(url: string, options: Options = {}) {
    this.#transport = new Transport(url, options);
  }

  /** Start a run in a scope, or resume the one with `run_id`. Host code calls this; a model never does. */
  run(agent: string, options: Omit<Schemas["Opening"], "agent">): Run {
    return new Run(this.#transport, { ...options, agent });
  }

  /** Call any operation outside a run by its name, such as "memories.revoke". */
  call<Name extends Exclude<Operation, RunOperation>>(name: Name, ...[given]: Given<Name>) {
    return this.#transport.send(name, given ?? {}) as Promise<Result<Name>>;
  }
}
