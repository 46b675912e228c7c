"""What the server and the remote client agree on: paths, headers, and how a refusal travels."""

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
