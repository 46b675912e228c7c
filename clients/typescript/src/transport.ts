import { hasCode, MemvouchError } from "./errors.js";

export interface Options {
  /** A key or token, or a function that gives a fresh one. The default is MEMVOUCH_API_KEY. */
  apiKey?: string | (() => string | Promise<string>);
  /** The most that a call takes, retries included. The default is 30,000. */
  timeoutMs?: number;
  /** The tenant that you mean. A credential of another is refused. */
  tenant?: string;
  /** Allow `http://` beyond loopback, on a network that you trust. */
  unsafeHttp?: boolean;
  fetch?: typeof fetch;
  /** Told of each failure that the client carries on from. The default is `console.warn`. */
  onWarning?: (message: string) => void;
}

const PAUSES_MS = [50, 200, 600];
/** While no server answers, it tries often for this long: a balancer may choose a dead copy several times in a row. */
const PERSISTENCE_MS = 850;
const LONGEST_PAUSE_MS = 2_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

type Attempt = { result: unknown } | { error: MemvouchError; waitMs?: number; unanswered: boolean };

/** Carries an operation to the server, at most once however often it has to be sent. */
export class Transport {
  readonly warn: (message: string) => void;
  readonly #url: string;
  readonly #apiKey: NonNullable<Options["apiKey"]>;
  readonly #timeoutMs: number;
  readonly #options: Options;

  constructor(url: string, options: Options) {
    const environment = globalThis.process?.env ?? {};
    this.#url = safeAddress(url, options.unsafeHttp ?? environment.MEMVOUCH_UNSAFE_HTTP === "1");
    this.#apiKey = options.apiKey ?? environment.MEMVOUCH_API_KEY ?? "";
    this.#timeoutMs = options.timeoutMs ?? 30_000;
    this.#options = options;
    this.warn = options.onWarning ?? ((message) => console.warn(`memvouch: ${message}`));
    if (!this.#apiKey) {
      throw new MemvouchError("unauthenticated", "Pass `apiKey`, or set MEMVOUCH_API_KEY.");
    }
    if (!Number.isInteger(this.#timeoutMs) || this.#timeoutMs <= 0 || this.#timeoutMs >= 2 ** 31) {
      throw new MemvouchError("invalid_input", "`timeoutMs` is a whole number of milliseconds above zero.");
    }
  }

  async send(operation: string, given: object, runId?: string): Promise<unknown> {
    const query = runId === undefined ? "" : `?run_id=${encodeURIComponent(runId)}`;
    const address = `${this.#url}/v1/${operation.replaceAll(".", "/")}${query}`;
    const { tenant } = this.#options;
    const request: RequestInit = {
      method: "POST",
      // The server seals a reply under both the key and the credential, so every attempt has the same two.
      headers: {
        Authorization: await this.#bearer(),
        "Idempotency-Key": crypto.randomUUID(),
        "Content-Type": "application/json",
        ...(tenant && { "Memvouch-Tenant": encodeURIComponent(tenant) }),
      },
      body: JSON.stringify(given, wellFormed),
      redirect: "manual",
      signal: AbortSignal.timeout(this.#timeoutMs),
    };
    const deadline = performance.now() + this.#timeoutMs;
    let [refusals, silences, persistUntil] = [0, 0, 0];
    for (;;) {
      const attempt = await this.#attempt(address, request);
      if ("result" in attempt) return attempt.result;
      const { error, waitMs = 0, unanswered } = attempt;
      persistUntil ||= performance.now() + PERSISTENCE_MS;
      const persists = silences < PAUSES_MS.length || performance.now() < persistUntil;
      const planned = unanswered ? (persists ? 8 * silences++ : undefined) : PAUSES_MS[refusals++];
      const pause = waitMs + (planned ?? Infinity) * (0.5 + Math.random());
      // A corrupt store or a lost journal will be no better in a second.
      const mayPass = hasCode(error, "unavailable", "rate_limited") && waitMs <= LONGEST_PAUSE_MS;
      if (!mayPass || performance.now() + pause >= deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  async #attempt(address: string, request: RequestInit): Promise<Attempt> {
    let response: Response;
    let text: string;
    try {
      response = await (this.#options.fetch ?? fetch)(address, request);
      text = await response.text();
    } catch (cause) {
      const how = request.signal?.aborted ? `in ${this.#timeoutMs} ms` : `(${cause})`;
      const message = `The server at ${this.#url} did not answer ${how}.`;
      return { error: new MemvouchError("unavailable", message, { cause }), unanswered: true };
    }
    const body = parsed(text);
    if (response.status === 200 && body !== undefined) return { result: body };
    const error =
      typeof body?.code === "string" && typeof body.message === "string"
        ? new MemvouchError(body.code, body.message)
        : new MemvouchError(
            response.status === 413 ? "limit_exceeded" : "unavailable",
            `${this.#url} answered ${response.status}, and not as memvouch does. Check the address and any proxy.`,
          );
    const unanswered = body?.code === undefined && [502, 503, 504].includes(response.status);
    return { error, waitMs: 1000 * (Number(response.headers.get("Retry-After")) || 0), unanswered };
  }

  async #bearer(): Promise<string> {
    const secret = typeof this.#apiKey === "function" ? await this.#apiKey() : this.#apiKey;
    // `fetch` would repeat a bad header, and so the secret, in its own error.
    if (typeof secret !== "string" || !/^[ -~]+$/.test(secret.trim())) {
      const message = "The credential is not a line of ASCII text. Check that it was copied whole.";
      throw new MemvouchError("unauthenticated", message);
    }
    return `Bearer ${secret.trim()}`;
  }
}

function safeAddress(given: string, unsafeHttp: boolean): string {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.search || url.hash || url.username || url.password) {
    const message = "A server's address looks like https://memory.example.com, with no credential or query.";
    throw new MemvouchError("invalid_input", message);
  }
  if (url.protocol === "http:" && !unsafeHttp && !LOOPBACK.test(url.hostname)) {
    throw new MemvouchError(
      "invalid_input",
      `The key would travel in clear to ${url.hostname}. Use https://, or pass \`unsafeHttp: true\`.`,
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

/** A string that was cut in the middle of an emoji is not Unicode, and the server would refuse the whole call. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

function parsed(text: string): { code?: unknown; message?: unknown } | null | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
