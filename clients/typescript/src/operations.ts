import type { components, operations } from "./generated/schema.js";

type Json<Body> = Body extends { content: { "application/json": infer Value } } ? Value : never;

/** The server's types by name, such as `Schemas["Memory"]`. */
export type Schemas = components["schemas"];
export type Operation = Exclude<keyof operations, `server.${string}`>;
/** Those that act inside a run. */
export type RunOperation = Extract<Operation, `run.${string}`>;
export type Arguments<Name extends Operation> = Json<operations[Name]["requestBody"]>;
export type Result<Name extends Operation> = Json<operations[Name]["responses"][200]>;
/** An operation's arguments, which may be left out if none is required. */
export type Given<Name extends Operation> =
  {} extends Arguments<Name> ? [given?: Arguments<Name>] : [given: Arguments<Name>];
