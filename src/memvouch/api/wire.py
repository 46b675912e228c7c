"""How calls travel over HTTP.

Each operation is `POST /v1/GROUP/VERB`, with its arguments as a JSON object and a bearer credential. Those
under `/v1/run/` take `?run_id=`. A recall's reply has `prompt`, the text to give a model. `/openapi.json`
describes every route. Only that, `/healthz` (the process answers), `/readyz` (so do its database and journal)
and the console's sign-in page need no credential.

Later versions may add routes, optional arguments, fields, values and codes under `/v1`, so pass over what you
do not know. Routes under `/internal` serve memvouch's own client, and may change. Keep that client at the
server's version, and upgrade the server first. An older client that reads a policy and applies it again loses
any newer settings.

Two request headers are optional:

- `Idempotency-Key`: a random value, the same with each retry, to have a change made at most once on any copy of
  the server. The first reply is kept, encrypted, for at least an hour. An erasure in the tenant destroys those
  replies, and a retry then gets `conflict`. A recall is always decided afresh.
- `Memvouch-Tenant`: the tenant that you mean, percent-encoded. A credential of another is refused.

A refusal is `{"code": "…", "message": "…"}`. The Python client raises it as the class that an embedded store
would.

- 400: `invalid_input`, `source_required`
- 401: `unauthenticated`
- 403: `forbidden`, `denied`
- 404: `not_found`, also for a record that the credential does not reach
- 409: `conflict`, `digest_mismatch`, `run_closed`, `run_erased`
- 413: `limit_exceeded`
- 428: `files_wanted`
- 429: `rate_limited`, with `Retry-After`, and `quota_exceeded`
- 500 and 503: `unavailable`, `store_corrupt`, `journal_missing`, `embedder_failed` and the server's other
  failures

The server never reads a file for a caller. When a memory depends on `file:PATH`, the Python client sends the
hash of its own copy: in every call of a run, and in other calls only if `root=` was given. It hashes no
absolute path and none with `..`. To send hashes yourself, post `{"arguments": {…}, "files": {"file:PATH":
"sha256:…"}}` as `application/vnd.memvouch.files+json`. A version is the first 32 hex digits of the file's
SHA-256, or null. If the server needs more, it changes nothing and answers 428 with their names in `files`. A
caller that sends none is judged by the versions last announced with `source_changed`.
"""

from collections.abc import Iterator
from ipaddress import ip_address
from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, json, structs

from memvouch.engine.operation import Operation
from memvouch.model import errors, limits
from memvouch.model.errors import RateLimited, Unauthenticated
from memvouch.model.fields import Name
from memvouch.model.recall import Recall

JSON = "application/json"
WITH_FILES = "application/vnd.memvouch.files+json"
IDEMPOTENCY_KEY = "Idempotency-Key"
EXPECTED_TENANT = "Memvouch-Tenant"
RUN_ID = "run_id"
PROMPT = "prompt"

FileVersions = Annotated[dict[Name, Name | None], Meta(max_length=limits.BATCH_ITEMS)]
"""The version of each `file:` source, or None for one that the caller does not have."""


class WithFiles(Struct, frozen=True, forbid_unknown_fields=True):
    """A request from a caller who has the files that memories depend on. The server never reads any."""

    arguments: Raw
    files: FileVersions


class Refusal(Struct, frozen=True, omit_defaults=True):
    """Why a request was not carried out. The code is stable, and the message says what to do."""

    code: str
    message: str
    files: list[str] = []
    """With the code `files_wanted`, the sources whose versions to send."""


class FilesWanted(errors.Error):
    """The answer depends on files whose versions the caller has not sent. Nothing was changed."""

    code = "files_wanted"

    def __init__(self, message: str, files: list[str] | None = None) -> None:
        super().__init__(message)
        self.files = files or []


STATUSES: dict[type[errors.Error], int] = {
    errors.InvalidInput: 400,
    Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.LimitExceeded: 413,
    FilesWanted: 428,
    errors.QuotaExceeded: 429,
    RateLimited: 429,
    errors.Error: 503,
}
"""An error takes the status of its nearest class here."""


def path_of(operation: Operation[..., Any]) -> str:
    return ("/internal/" if operation.internal else "/v1/") + operation.name.replace(".", "/")


def reply_to(result: object) -> bytes:
    """Encode a result. A recall comes with its prompt, so that no client in another language has to make one."""
    if isinstance(result, Recall):
        result = {**structs.asdict(result), PROMPT: result.prompt()}
    return json.encode(result)


def status_of(error: errors.Error | type[errors.Error]) -> int:
    its_class = error if isinstance(error, type) else type(error)
    return next(STATUSES[kind] for kind in its_class.__mro__ if kind in STATUSES)


def refusal_of(error: errors.Error) -> Refusal:
    return Refusal(error.code, str(error), error.files if isinstance(error, FilesWanted) else [])


def error_of(refusal: Refusal, status: int) -> errors.Error:
    """The class that the server raised; for a code that this version does not know, the class of its status."""
    if refusal.code == FilesWanted.code:
        return FilesWanted(refusal.message, refusal.files)
    by_status = next((kind for kind, its in STATUSES.items() if its == status), errors.Error)
    return next((k for k in kinds_of(errors.Error) if k.code == refusal.code), by_status)(refusal.message)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def kinds_of(base: type[errors.Error]) -> Iterator[type[errors.Error]]:
    yield base
    for kind in base.__subclasses__():
        yield from kinds_of(kind)
