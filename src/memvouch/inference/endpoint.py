"""A language model behind an OpenAI-compatible chat endpoint."""

import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from memvouch.model.errors import InvalidInput, MissingExtra, ModelUnavailable
from memvouch.model.extras import install_command

URL_VARIABLE = "MEMVOUCH_LLM_URL"
MODEL_VARIABLE = "MEMVOUCH_LLM_MODEL"
KEY_VARIABLE = "MEMVOUCH_LLM_KEY"

_ADDRESS = re.compile(r"https?://(?:[^\s/]*@)?(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::[0-9]+)?(?:[/?]\S*)?")
_OPENAI_HOST = re.compile(r"(?:[\w-]+\.)?api\.openai\.com")
_OWN_HEADERS = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "memvouch"}
_HTTP_HEADERS = {"host", "content-length", "accept-encoding", "connection", "authorization"}
_ADVICE = {
    401: f"Check the key ({KEY_VARIABLE}).",
    403: f"Check that the key ({KEY_VARIABLE}) may use this model.",
    404: "Check the model's name, and that the address ends as the provider says, usually in /v1.",
    429: "Try again later, or check the account's limits and credit.",
}


class ChatEndpoint:
    """Call it with a prompt for the reply's text. Any failure raises `ModelUnavailable`.

    Timeouts, lost connections and the statuses 408, 409, 429 and 5xx are tried again `retries` times,
    after the wait that `Retry-After` asks for or else a growing one.
    """

    def __init__(
        self, url: str, model: str, *, api_key: str | None = None, timeout: float = 60, retries: int = 2
    ) -> None:
        try:
            import openai
        except ModuleNotFoundError as error:
            raise MissingExtra(f"A chat endpoint needs an extra: {install_command('extraction')}") from error
        if not _ADDRESS.fullmatch(url):
            raise InvalidInput("A chat endpoint is an address such as http://localhost:11434/v1.")
        if timeout <= 0 or retries < 0:
            raise InvalidInput("A chat endpoint needs a `timeout` above 0, and `retries` of 0 or more.")
        self.model = model
        # Given no key, the client would send OPENAI_API_KEY to whichever address this is.
        key = api_key or os.environ.get(KEY_VARIABLE) or "none"
        options: dict[str, Any] = {}
        if not _OPENAI_HOST.fullmatch(urlsplit(url).hostname or ""):
            # The client also makes headers of OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS.
            options = {
                "default_headers": {"Authorization": f"Bearer {key}"},
                "http_client": openai.DefaultHttpxClient(event_hooks={"request": [_keep_own_headers]}),
            }
        self._client = openai.OpenAI(
            base_url=url, api_key=key, timeout=timeout, max_retries=retries, **options
        )
        self._refused_formats = 0

    @classmethod
    def from_environment(cls) -> "ChatEndpoint | None":
        url, model = os.environ.get(URL_VARIABLE), os.environ.get(MODEL_VARIABLE)
        if bool(url) != bool(model):
            raise InvalidInput(f"Set both {URL_VARIABLE} and {MODEL_VARIABLE}, or neither.")
        return cls(url, model) if url and model else None

    def __call__(self, prompt: str) -> str:
        return self._complete(prompt)

    def json(self, prompt: str, schema: Mapping[str, object]) -> str:
        """Ask for a JSON object of this schema. A server that refuses is asked for any object, and then plainly."""
        formats: list[dict[str, object]] = [
            {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}},
            {"type": "json_object"},
        ]
        for refused, wanted in list(enumerate(formats))[self._refused_formats :]:
            try:
                reply = self._complete(prompt, response_format=wanted)
            except ModelUnavailable as error:
                if getattr(error.__cause__, "status_code", None) not in (400, 422):
                    raise
            else:
                self._refused_formats = refused
                return reply
        reply = self._complete(prompt)
        self._refused_formats = len(formats)
        return reply

    def _complete(self, prompt: str, **options: Any) -> str:
        import openai

        # A provider's error may quote the prompt or the key, so only its status is passed on.
        where = f"The model {self.model!r} at {self._client.base_url.host}"
        try:
            reply = self._client.chat.completions.create(
                model=self.model, messages=[{"role": "user", "content": prompt}], **options
            )
            choice = reply.choices[0]
            if choice.finish_reason == "length":
                raise ModelUnavailable(
                    f"{where} was cut off. Allow it a longer reply, or send fewer messages."
                )
            if choice.finish_reason == "content_filter" or choice.message.refusal:
                raise ModelUnavailable(f"{where} refused to answer. Try another model.")
            return choice.message.content or ""
        except openai.APITimeoutError as error:
            raise ModelUnavailable(f"{where} did not answer in time. Give it a longer `timeout`.") from error
        except openai.APIConnectionError as error:
            raise ModelUnavailable(f"{where} cannot be reached. Check the address.") from error
        except openai.APIStatusError as error:
            advice = _ADVICE.get(error.status_code, "See the provider's log.")
            raise ModelUnavailable(f"{where} answered {error.status_code}. {advice}") from error
        # The client does not validate what a server sends.
        except (openai.APIError, ValueError, AttributeError, TypeError, LookupError) as error:
            raise ModelUnavailable(
                f"{where} sent something that is not a chat completion. Check the address."
            ) from error


def _keep_own_headers(request: Any) -> None:
    for name in set(request.headers) - _HTTP_HEADERS:
        del request.headers[name]
    request.headers.update(_OWN_HEADERS)
