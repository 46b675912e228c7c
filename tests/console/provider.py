"""An OpenID provider on loopback. It holds its client to the secret, the redirect address and PKCE."""

import base64
import hashlib
import json
import secrets
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.routing import Route

from tests.backends.http import host


class Provider:
    def __init__(self, clock, groups, client, secret):
        self._clock, self._groups, self._client = clock, groups, client
        self._authorization = "Basic " + base64.b64encode(f"{client}:{secret}".encode()).decode()
        self._key, self._codes, self.signed_out = ec.generate_private_key(ec.SECP256R1()), {}, []
        routes = [
            Route("/.well-known/openid-configuration", self._discovery),
            Route("/keys", self._keys),
            Route("/authorize", self._authorize, methods=["GET", "POST"]),
            Route("/token", self._token, methods=["POST"]),
            Route("/leave", self._leave),
        ]
        # Under another name than the console's, so that a browser takes it for another site.
        self.url = host().add(Starlette(routes=routes)).replace("127.0.0.1", "localhost")

    def _discovery(self, request):
        paths = {
            "issuer": "",
            "jwks_uri": "/keys",
            "authorization_endpoint": "/authorize",
            "token_endpoint": "/token",
            "end_session_endpoint": "/leave",
        }
        return JSONResponse(
            {name: self.url + path for name, path in paths.items()} | {"claims_parameter_supported": True}
        )

    def _keys(self, request):
        return JSONResponse(
            {"keys": [jwt.algorithms.ECAlgorithm.to_jwk(self._key.public_key(), as_dict=True)]}
        )

    async def _authorize(self, request):
        asked = dict(request.query_params)
        assert (asked["response_type"], asked["code_challenge_method"]) == ("code", "S256")
        assert asked["client_id"] == self._client and "openid" in asked["scope"].split()
        if request.method == "GET":
            buttons = "".join(f'<button name="sub" value="{name}">{name}</button>' for name in self._groups)
            return HTMLResponse(f'<form method="post">{buttons}</form>')
        self._codes[code := secrets.token_hex()] = asked | await _form(request)
        return RedirectResponse(
            f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}", 303
        )

    async def _token(self, request):
        form = await _form(request)
        asked = self._codes.pop(form["code"], {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(
            b"="
        )
        given = request.headers.get("authorization"), form["redirect_uri"], challenge.decode()
        if given != (self._authorization, asked.get("redirect_uri"), asked.get("code_challenge")):
            return JSONResponse({"error": "invalid_grant"}, 400)
        claims = {"iss": self.url, "aud": self._client, "exp": int(self._clock().timestamp()) + 3600}
        claims |= {"sub": asked["sub"], "nonce": asked["nonce"]}
        # As the standard has it, the ID token holds only what was asked for by name.
        if "groups" in json.loads(asked.get("claims", "{}")).get("id_token", {}):
            claims["groups"] = self._groups[asked["sub"]]
        token = jwt.encode(claims, self._key, "ES256")
        return JSONResponse({"access_token": "opaque", "token_type": "Bearer", "id_token": token})

    def _leave(self, request):
        hint = jwt.decode(request.query_params["id_token_hint"], options={"verify_signature": False})
        self.signed_out.append(hint["sub"])
        return RedirectResponse(request.query_params["post_logout_redirect_uri"], 303)


async def _form(request):
    return dict(parse_qsl((await request.body()).decode()))
