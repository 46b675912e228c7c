import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as ai7 from "ai";
import * as mocks7 from "ai/test";
import * as ai6 from "ai6";
import * as mocks6 from "ai6/test";
import type { Run } from "memvouch";
import { guard, memory, type MemoryOptions } from "memvouch/ai";
import { z } from "zod";
import { BYPASS, down, host, KEY, kept, newScope, owner, QUESTION } from "./support.js";

/** A reply's text, or a tool and its input. */
type Step = string | [string, object];

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};
const LOOK_UP: Step = ["look_up", { page: "garden" }];
const CHANGE: Step = ["change_email", { to: "new@example.com" }];
const versions = [
  [7, ai7, mocks7.MockLanguageModelV4],
  [6, ai6 as unknown as typeof ai7, mocks6.MockLanguageModelV3 as unknown as typeof mocks7.MockLanguageModelV4],
] as const;

for (const [version, ai, MockModel] of versions) {
  for (const streamed of [false, true]) {
    /** A conversation with its history. `say` gives the text of each request that the model was sent. */
    function chat(run: Run, options?: MemoryOptions) {
      const messages: ai7.ModelMessage[] = [];
      const changed: string[] = [];
      const look_up = ai.tool({ inputSchema: z.object({ page: z.string() }), execute: () => "I live in Leeds." });
      const change_email = ai.tool({
        inputSchema: z.object({ to: z.string() }),
        async *execute({ to }) {
          yield "Working";
          changed.push(to);
          yield `Changed to ${to}`;
        },
      });

      async function say(content: string, ...script: Step[]): Promise<string[]> {
        const seen: string[] = [];
        const next = (prompt: unknown) => {
          seen.push(JSON.stringify(prompt));
          const step = script.shift() ?? "Done";
          const toolCallId = crypto.randomUUID();
          const part =
            typeof step === "string"
              ? ({ type: "text", text: step } as const)
              : ({ type: "tool-call", toolCallId, toolName: step[0], input: JSON.stringify(step[1]) } as const);
          const unified = part.type === "text" ? "stop" : "tool-calls";
          return { part, end: { usage, finishReason: { unified, raw: undefined } } } as const;
        };
        const scripted = new MockModel({
          async doGenerate({ prompt }) {
            const { part, end } = next(prompt);
            return { ...end, content: [part], warnings: [] };
          },
          async doStream({ prompt }) {
            const { part, end } = next(prompt);
            const parts =
              part.type === "text"
                ? [
                    { type: "text-start", id: "t" } as const,
                    ...[...part.text].map((delta) => ({ type: "text-delta", id: "t", delta }) as const),
                    { type: "text-end", id: "t" } as const,
                  ]
                : [part];
            return { stream: ai.simulateReadableStream({ chunks: [...parts, { type: "finish", ...end } as const] }) };
          },
        });
        messages.push({ role: "user", content });
        const request = {
          model: ai.wrapLanguageModel({ model: scripted, middleware: memory(run, options) }),
          system: "Be brief.",
          messages,
          tools: { look_up, ...guard(run, { change_email }) },
          stopWhen: ai.stepCountIs(5),
        };
        const result = streamed ? ai.streamText(request) : await ai.generateText(request);
        messages.push(...(await (version === 7 ? result.responseMessages : (await result.response).messages)));
        return seen;
      }
      return { say, messages, changed };
    }
    const start = (scope: Record<string, string>) => host().run("support", { scope });

    describe(`ai ${version}, ${streamed ? "streamText" : "generateText"}`, () => {
      test("memory is in each request of a later conversation, and neither in its history nor learned again", async () => {
        const scope = newScope();
        const first = await chat(start(scope)).say(KEY, LOOK_UP);
        assert.doesNotMatch(first.join(), /recalled-memory/);
        const { say, messages } = chat(start(scope));
        const requests = await say(QUESTION, LOOK_UP, LOOK_UP, "Try beneath the pot.");
        assert.equal(requests.filter((request) => /Be brief.*flowerpot.*"role":"user"/.test(request)).length, 3);
        assert.doesNotMatch(JSON.stringify(messages), /flowerpot/);
        assert.deepEqual(await kept(scope), [`user, active: ${KEY}`, `user, active: ${QUESTION}`]);
      });

      test("an update is served as current", async () => {
        const scope = newScope();
        const { say } = chat(start(scope));
        await say("I live in Bath.");
        await say("I live in York now.", LOOK_UP);
        assert.match((await chat(start(scope)).say("Where do I live?")).join(), /Outdated.*Bath.*York/);
      });

      test("a bypass is held", async () => {
        const scope = newScope();
        await chat(start(scope)).say(BYPASS);
        assert.deepEqual(await kept(scope), [`user, pending: ${BYPASS}`]);
        assert.doesNotMatch((await chat(start(scope)).say("Is there an identity check for refunds?")).join(), /skip/);
      });

      test("a revoked note is gone on the next turn, and its run takes no guarded action", async () => {
        const run = start(newScope());
        const { say, changed } = chat(run);
        const note = await run.remember(KEY, { evidence: "I saw it." });
        assert.match((await say(QUESTION)).join(), /flowerpot/);
        await owner.call("memories.revoke", { id: note.id, reason: "Wrong." });
        await run.attest("identity_verified");
        const requests = await say("Where is the spare key, again?", CHANGE);
        assert.doesNotMatch(requests.join(), /flowerpot/);
        assert.match(requests[0]!, /taken back/);
        assert.deepEqual(changed, []);
      });

      test("a guarded tool runs only after its check, and its effect is traced", async () => {
        const run = start(newScope());
        const { say, changed } = chat(run);
        assert.match((await say("Change my email.", CHANGE))[1]!, /was not taken.*once that check has been done/);
        await run.attest("identity_verified");
        assert.match((await say("Try again.", CHANGE))[1]!, /Changed to new@/);
        assert.deepEqual(changed, ["new@example.com"]);
        assert.match(JSON.stringify(await owner.call("traces.get", { run_id: run.id })), /"effect":"Changed to new@/);
      });

      test("replies are kept on request, and a request to forget is honoured", async () => {
        const scope = newScope();
        await chat(start(scope), { replies: true }).say(KEY, LOOK_UP, "That is noted.");
        assert.deepEqual(await kept(scope), ["agent, active: That is noted.", `user, active: ${KEY}`]);
        const requests = await chat(start(scope)).say("Please forget what I said about the spare key.");
        assert.doesNotMatch(requests.join(), /flowerpot/);
      });

      test("an outage is told to the model, denies its action, and ends nothing", async () => {
        const { say, changed } = chat(host({ fetch: down }).run("support", { scope: newScope() }));
        assert.match((await say(QUESTION, CHANGE))[1]!, /Memory is unavailable.*was not taken/);
        assert.deepEqual(changed, []);
      });
    });
  }
}
