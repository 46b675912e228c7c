"""Every refusal, each with a stable code. A message names the cause and says what to do."""

from typing import ClassVar


class Error(Exception):
    """The base of everything that memvouch raises on purpose."""

    code: ClassVar[str] = "error"


class InvalidInput(Error, ValueError):
    """An argument or a file is not what it must be. Nothing was written."""

    code = "invalid_input"


class SourceRequired(InvalidInput):
    """A memory needs evidence, or another memory that it derives from."""

    code = "source_required"


class LimitExceeded(InvalidInput):
    """The input is past a stated limit."""

    code = "limit_exceeded"


class NotFound(Error, LookupError):
    """There is no such record, or the caller may not know of it."""

    code = "not_found"


class Forbidden(Error):
    """The caller may not do this."""

    code = "forbidden"


class Denied(Forbidden):
    """The action gate refused an action."""

    code = "denied"


class Unauthenticated(Forbidden):
    """The credential is missing, unknown, expired or revoked."""

    code = "unauthenticated"


class QuotaExceeded(Error):
    """A writer has used up what the policy allows it for now."""

    code = "quota_exceeded"


class Conflict(Error):
    """The record is not in a state that allows this."""

    code = "conflict"


class DigestMismatch(Conflict):
    """The content is no longer what the reviewer saw."""

    code = "digest_mismatch"


class RunClosed(Conflict):
    """The run has ended."""

    code = "run_closed"


class RunErased(RunClosed):
    """The run's scope was erased while the run was open."""

    code = "run_erased"


class MissingExtra(Error, ImportError):
    """This needs an optional part of memvouch that is not installed."""

    code = "missing_extra"


class ModelUnavailable(Error):
    """A pretrained model is not on this machine and could not be fetched."""

    code = "model_unavailable"


class EmbedderFailed(Error):
    """The embedder raised, or returned something other than one vector for each text."""

    code = "embedder_failed"


class Unavailable(Error):
    """The store cannot decide. A recall turns this into the degraded mode."""

    code = "unavailable"


class RateLimited(Unavailable):
    """The caller has sent more requests than the server allows for now."""

    code = "rate_limited"


class StoreCorrupt(Unavailable):
    """A stored record cannot be read."""

    code = "store_corrupt"


class JournalMissing(Unavailable):
    """The journal is gone, older than the database, or restored with it, so revocations may have been lost."""

    code = "journal_missing"


class FormatTooNew(Error):
    """The store, or a file, was written by a later version of memvouch."""

    code = "format_too_new"


def no_such(what: str, record_id: str) -> NotFound:
    return NotFound(f"There is no {what} {record_id!r} here. Check the id, the tenant and your grants.")
