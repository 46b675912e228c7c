"""Reading a request, for the console and for the server that hosts it."""

from starlette.requests import ClientDisconnect, Request

from memvouch.model.errors import InvalidInput, LimitExceeded


def bearer_of(request: Request) -> str:
    scheme, _, credential = request.headers.get("authorization", "").partition(" ")
    return credential.strip() if scheme.lower() == "bearer" else ""


async def body_of(request: Request, most: int) -> bytes:
    too_large = LimitExceeded(f"This request may have up to {most:,} bytes. Send less at a time.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise too_large
    except ClientDisconnect:
        raise InvalidInput("The request was cut short. Send it again.") from None
    return bytes(body)
