/** The Vercel AI SDK: a middleware that keeps each turn and recalls before each request, and the action gate. */
import type { LanguageModelMiddleware, ToolSet } from "ai";
import { hasCode, isOutage, MemvouchError } from "./errors.js";
import { DEGRADED, MAX_TOKENS, NEXT_STEPS, QUERY_CHARS, REFUSAL, TAINTED } from "./generated/constants.js";
import type { Permit, Run } from "./run.js";

type Prompt = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"]["prompt"];
type Parts = readonly { type: string; text?: string }[];
type Execute = (input: Record<string, unknown>, options: unknown) => unknown;

const KEPT_RESULT = 10_000;

export interface MemoryOptions {
  /** Keep the model's replies as well as the user's turns. A reply may reword a recalled note and so outlive it. */
  replies?: boolean;
}

/** Make the middleware for `wrapLanguageModel`. Only the request changes, so no recall enters your history. */
export function memory(run: Run, { replies = false }: MemoryOptions = {}): LanguageModelMiddleware {
  let keptAs: string[] = [];
  const middleware: LanguageModelMiddleware = {
    specificationVersion: "v3",
    async transformParams({ params }) {
      const { prompt } = params;
      // After a tool call the prompt ends in its result, and nothing new has been said.
      const said = saidIn(prompt.slice(prompt.findLastIndex(({ role }) => role !== "user") + 1));
      if (said.length) keptAs = await keep(run, "user", said);
      const content = await recalledFor(run, saidIn(prompt).at(-1) ?? "", keptAs.slice(-1));
      // Some providers take system messages only at the start.
      const place = Math.max(0, prompt.findIndex(({ role }) => role !== "system"));
      return content ? { ...params, prompt: prompt.toSpliced(place, 0, { role: "system", content }) } : params;
    },
  };
  return replies ? { ...middleware, ...keepingReplies(run) } : middleware;
}

/** Copy tools so that each runs only if the action gate permits the action of its name. A denial is a tool error. */
export function guard<Tools extends ToolSet>(run: Run, tools: Tools): Tools {
  const guarded = Object.entries(tools).map(([name, tool]) => {
    const act = tool.execute?.bind(tool) as Execute | undefined;
    if (!act) throw new MemvouchError("invalid_input", `'${name}' has no \`execute\`, so it cannot be guarded.`);
    const execute: Execute = async (input, options) => {
      const permit = await run.authorize(name, input).catch((cause) => {
        throw cause instanceof MemvouchError ? new MemvouchError("denied", denial(cause), { cause }) : cause;
      });
      let result: unknown;
      try {
        result = await lastOf(await act(input, options));
      } catch (error) {
        await record(run, permit, { raised: String(error) });
        throw error;
      }
      await record(run, permit, result);
      return result;
    };
    return [name, { ...tool, execute }];
  });
  return Object.fromEntries(guarded);
}

function keepingReplies(run: Run): Pick<LanguageModelMiddleware, "wrapGenerate" | "wrapStream"> {
  return {
    async wrapGenerate({ doGenerate }) {
      const result = await doGenerate();
      await keep(run, "assistant", [textOf(result.content)]);
      return result;
    },
    async wrapStream({ doStream }) {
      const result = await doStream();
      let reply = "";
      const stream: typeof result.stream = result.stream.pipeThrough(
        new TransformStream({
          async transform(part, controller) {
            if (part.type === "text-start" && reply) reply += "\n";
            if (part.type === "text-delta") reply += part.delta;
            if (part.type === "finish") await keep(run, "assistant", [reply]);
            controller.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

/** A turn that cannot be kept must not end the task. A wrong key or scope must, or nobody would notice it. */
async function keep(run: Run, role: string, texts: string[]): Promise<string[]> {
  const messages = texts.filter(Boolean).map((content) => ({ role, content }));
  try {
    return messages.length ? (await run.ingest(messages)).map(({ id }) => id) : [];
  } catch (error) {
    if (!isOutage(error) && !hasCode(error, "quota_exceeded", "limit_exceeded")) throw error;
    run.warn(`${error.message} A turn was not kept.`);
    return [];
  }
}

async function recalledFor(run: Run, message: string, keptAs: string[]): Promise<string> {
  const query = message.trim().slice(0, QUERY_CHARS);
  const found = query
    ? await run.recall(query, { max_tokens: MAX_TOKENS, leave_out: keptAs })
    : await run.profile({ max_tokens: MAX_TOKENS });
  try {
    return !found.degraded && (await run.tainted()) ? `${TAINTED}\n${found.prompt()}`.trim() : found.prompt();
  } catch (error) {
    if (!isOutage(error)) throw error;
    return DEGRADED;
  }
}

function saidIn(prompt: Prompt): string[] {
  return prompt.flatMap((message) => (message.role === "user" ? [textOf(message.content)] : []));
}

function textOf(parts: Parts): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** Give the cause, and what the person can do. The error's own next step is for a programmer. */
function denial({ message }: MemvouchError): string {
  const cause = message.split(". ")[0]?.replace(/\.$/, "");
  const step = NEXT_STEPS.find(([words]) => message.includes(words))?.[1];
  return REFUSAL.replace("{reason}", () => `${cause}. ${step}`);
}

/** A tool that yields has acted only when it is done. */
async function lastOf(result: unknown): Promise<unknown> {
  if (!(result instanceof Object && Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>);
  return last;
}

/** The action has happened. An error here would make the model take it again. */
async function record(run: Run, permit: Permit, result: unknown): Promise<void> {
  try {
    const encoded = JSON.stringify(result) ?? "";
    await permit.record(encoded.length > KEPT_RESULT ? encoded.slice(0, KEPT_RESULT) : result);
  } catch (error) {
    run.warn(`${error} The effect of ${permit.id} is not recorded.`);
  }
}
