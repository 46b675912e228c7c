import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { Memvouch } from "memvouch";
import { BYPASS, down, host, KEY, kept, newScope, owner, QUESTION, server } from "./support.js";

/** A `fetch` whose first replies to one route are lost, after the server has acted. */
function losing(route: string, times: number): typeof fetch {
  return async (address, request) => {
    const response = await fetch(address, request);
    if (!String(address).includes(route) || times-- <= 0) return response;
    await response.text();
    throw new TypeError("The connection was reset.");
  };
}

test("a note is recalled in its scope until it is revoked, and a bypass is held", async () => {
  const scope = newScope();
  await using run = host().run("support", { scope });
  const note = await run.remember(KEY, { evidence: await run.observe(KEY, { origin: "user" }) });
  assert.equal((await run.remember(BYPASS, { evidence: "I read it." })).state, "pending");
  assert.match((await run.recall(QUESTION)).prompt(), /^<recalled-memory>\n.*flowerpot.*<\/recalled-memory>$/s);
  assert.equal((await host().run("support", { scope: newScope() }).recall(QUESTION)).prompt(), "");

  const report = await owner.call("memories.revoke", { id: note.id, reason: "Wrong." });
  assert.deepEqual([report.runs, await run.tainted()], [[run.id], true]);
  assert.deepEqual([(await run.rebuild()).items, await run.tainted()], [[], false]);
});

test("a write whose reply is lost is made once", async () => {
  const run = host({ fetch: losing("run/attest", 3) }).run("support", { scope: newScope() });
  await run.attest("identity_verified");
  await run.attest("identity_verified");
  const { steps } = await owner.call("traces.get", { run_id: run.id });
  assert.equal(steps.length, 2);
});

test("only what may pass is tried again, and not for ever", async () => {
  const refusal = (code: string, status: number, wait = "0") =>
    Response.json({ code, message: "No." }, { status, headers: { "Retry-After": wait } });
  const cases = [
    ["unavailable", 4, () => new Response("<html>", { status: 200 })],
    ["rate_limited", 4, () => refusal("rate_limited", 429)],
    ["rate_limited", 1, () => refusal("rate_limited", 429, "60")],
    ["quota_exceeded", 1, () => refusal("quota_exceeded", 429)],
    ["store_corrupt", 1, () => refusal("store_corrupt", 503)],
    ["limit_exceeded", 1, () => new Response("Too large", { status: 413 })],
  ] as const;
  await Promise.all(
    cases.map(async ([code, expected, reply]) => {
      let attempts = 0;
      await assert.rejects(host({ fetch: async () => (attempts++, reply()) }).call("policy.get"), { code });
      assert.equal(attempts, expected, code);
    }),
  );
});

test("a call outlasts a balancer that keeps choosing a dead copy", async () => {
  let attempts = 0;
  const balancer = async () => (++attempts < 6 ? new Response("Bad Gateway", { status: 502 }) : Response.json({}));
  await host({ fetch: balancer }).call("policy.get");
  assert.equal(attempts, 6);
});

test("in an outage a recall is degraded and an action denied, and the run opens afterwards", async () => {
  let isDown = true;
  const run = host({ fetch: (...request) => (isDown ? down() : fetch(...request)) }).run("support", {
    scope: newScope(),
  });
  const found = await run.recall(QUESTION);
  assert.deepEqual([found.degraded, found.prompt().includes("Memory is unavailable")], [true, true]);
  await assert.rejects(run.authorize("change_email"), { code: "denied" });
  await assert.rejects(run.remember(KEY, { evidence: "I saw it." }), { code: "unavailable" });
  isDown = false;
  assert.equal((await run.recall(QUESTION)).degraded, false);
});

test("a server that stops half way through its reply costs no more than the timeout", async (context) => {
  const stalled = createServer((_, response) => response.write("{")).listen(0, "127.0.0.1");
  context.after(() => stalled.close().closeAllConnections());
  await once(stalled, "listening");
  const url = `http://127.0.0.1:${(stalled.address() as AddressInfo).port}`;
  const client = new Memvouch(url, { apiKey: "none", timeoutMs: 100 });
  await assert.rejects(client.call("policy.get"), { code: "unavailable", message: /in 100 ms/ });
});

test("a run carries on after its scope is erased, and ends its attestations when it closes", async () => {
  const scope = newScope();
  const run = host().run("support", { scope, run_id: `ticket 7/&é?${scope.user}` });
  await run.ingest([{ role: "user", content: KEY }]);
  await owner.call("memories.erase", { scope });
  await run.ingest([{ role: "user", content: "The shed is green 🌳".slice(0, -1) }]);
  assert.deepEqual(await kept(scope), ["user, active: The shed is green \ufffd"]);
  assert.equal((await run.forget("shed")).memories?.length, 1);
  await run.attest("identity_verified");
  await run.close();
  await assert.rejects(run.recall(QUESTION), { code: "run_closed" });
  await assert.rejects(host().run("support", { scope, run_id: run.id }).authorize("change_email"), {
    code: "denied",
  });
});

test("a wrong key, tenant or argument is an error with its cause, and never an empty recall", async () => {
  const recall = (client: Memvouch) => client.run("support", { scope: newScope() }).recall(QUESTION);
  await assert.rejects(recall(host({ apiKey: async () => "wrong" })), { code: "unauthenticated" });
  await assert.rejects(recall(host({ apiKey: "two\nlines" })), { message: /copied whole/ });
  await assert.rejects(recall(host({ tenant: "other" })), { code: "forbidden" });
  await recall(host({ apiKey: ` ${server.harness}\n` }));
  // @ts-expect-error The types know each operation's arguments.
  await assert.rejects(owner.call("memories.get", { ident: "x" }), { code: "invalid_input", message: /ident/ });
});

test("an address that would show the key is refused before anything is sent", () => {
  for (const url of ["http://memory.test", "http://127.0.0.1.test", "https://a:b@memory.test", "memory.db"]) {
    assert.throws(() => new Memvouch(url, { apiKey: "none" }), { code: "invalid_input" });
  }
  assert.ok(new Memvouch("http://memory.test", { apiKey: "none", unsafeHttp: true }));
});
