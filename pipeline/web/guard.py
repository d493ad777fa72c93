"""Who may ask, and for how much."""

import hashlib
import ipaddress
import re
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse, RedirectResponse, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES = 100 * 10**6  # of one request
TOO_LARGE = f"The upload is past the limit of {MOST_BYTES // 10**6} MB. Save the photo as JPEG."
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


@dataclass(frozen=True)
class Access:
    token: str | None
    names: frozenset[str]  # which a request may give as its host, besides addresses
    is_local: bool

    @classmethod
    def on(cls, host: str, token: str | None = None, names: Iterable[str] = ()) -> Self:
        """Other computers, which may also come through a proxy's name, always need a token."""
        names = {*names}
        is_local = _is_loopback(host) and not names
        if not is_local:
            token = token or secrets.token_urlsafe(16)
            names |= {host, socket.gethostname(), f"{socket.gethostname()}.local"}
        return cls(token or None, frozenset(map(str.lower, names)), is_local)

    def knows(self, host: str) -> bool:
        """Any other name may be one that a foreign site has pointed at this computer."""
        name = re.sub(r":\d+$", "", host).strip("[]").lower()
        is_address = _address(name) is not None
        return _is_loopback(name) or name in self.names or (is_address and not self.is_local)


@dataclass(frozen=True)
class Guard:
    """Answers in the application's place, before any of a refused request's body is read."""

    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_BYTES:  # it stated no length
                raise HTTPException(413, TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for header in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(*header)
            await send(message)

        await (self._answer(Request(scope)) or self.app)(scope, limited, with_headers)

    def _answer(self, request: Request) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "")
        if not self.access.knows(host):
            return _refusal(403, "This is no name of this server. Add it with --allow-host.")
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_link = request.scope["path"] in ("/", "/docs")
        origin = headers.get("origin", f"http://{host}")
        if origin not in (f"http://{host}", f"https://{host}") or (is_foreign and not is_link):
            return _refusal(403, "Pages of other sites may not use this server.")
        if self.access.token and (answer := _check_token(request, host, self.access.token)):
            return answer
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            return _refusal(413, TOO_LARGE)
        return None


def _check_token(request: Request, host: str, token: str) -> Response | None:
    """A browser gives it once in the address, and gets a cookie for it."""
    cookie, proof = f"dgcc-{_hashed(host)[:8]}", _hashed(token)  # ports share their cookies
    if request.method == "GET" and _same(request.query_params.get("token", ""), token):
        response = RedirectResponse("/docs" if request.scope["path"] == "/docs" else "/", 303)
        response.set_cookie(cookie, proof, httponly=True, samesite="lax")
        return response
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    if _same(bearer, token) or _same(request.cookies.get(cookie, ""), proof):
        return None
    return _refusal(
        401,
        "This server needs its token. Open the address that `dgcc serve` printed, or send the "
        "header `Authorization: Bearer TOKEN`.",
    )


def _refusal(status: int, cause: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": cause}, status, headers)


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(_hashed(given), _hashed(secret))


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
