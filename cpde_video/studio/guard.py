"""Only the user's own browser gets in: not another user of the computer, and not a site that they visit."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, as a tunnel may change it. Another name is how a site would pass itself off as this computer.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "private, no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = "This is not the studio's address. Open the one that `cpde studio` printed; it is new at each start."


class Guard:
    """Serves `app` under `/token/`.

    Other users can read a browser's command line, so it is started with `/ticket/`, which leads there only once.
    """

    def __init__(self, app: ASGIApp, token: str, ticket: str | None = None) -> None:
        self._app, self._token, self._ticket = app, token, ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._responder(scope)({**scope, "root_path": f"/{self._token}"}, receive, send_with_headers)

    def _responder(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        host, (key, slash, _) = headers.get("host", ""), scope["path"][1:].partition("/")
        if _OWN_HOST.fullmatch(host) and headers.get("origin") in (None, f"http://{host}"):
            if _is_same(key, self._token):
                return self._app if slash else RedirectResponse(f"/{self._token}/")
            if self._ticket and _is_same(key, self._ticket):
                self._ticket = None
                return RedirectResponse(f"/{self._token}/")
        return PlainTextResponse(_REFUSAL, 403)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
