"""Access control: host checks, pairing cookies, cross-site protection, rate limits and security headers.

Every request passes through `access_control`. A route needs a paired phone or this computer, unless it is `public`.
"""

import socket
import time
from collections import OrderedDict, deque
from ipaddress import ip_address

from aiohttp import HttpVersion11, web
from aiohttp.typedefs import Handler

from edge.config.hub import LOOPBACK_HOSTS
from edge.hub.errors import RequestError, StorageError
from edge.hub.pairing import PairedPhone
from edge.hub.web.http import get_hub, json_response

MAX_PER_MINUTE = {"pair": 10, "check": 20, "capture": 20, "test": 4, "subscribe": 20, "export": 6, "change": 300}
"""For each client address. Every request that may change something counts as a `change`."""
MAX_RATE_COUNTERS = 2000
CSRF_HEADER = "X-Leafedge"
"""Another site's page cannot send this header without a CORS permission, which the hub never gives."""
COOKIE_LIFETIME_SECONDS = 400 * 86400
"""This is the most that browsers allow. Each visit renews it."""
MAX_COOKIES = 10
_PROXY_HEADER_PREFIXES = (
    "forwarded",
    "x-forwarded-",
    "x-real-ip",
    "via",
    "cf-connecting-ip",
    "true-client-ip",
    "tailscale-",
)

_public_handlers: set[Handler] = set()


class RateLimiter:
    """Limits each client's actions over a sliding window of one minute."""

    def __init__(self) -> None:
        self._recent_times: OrderedDict[tuple[str, str | None], deque[float]] = OrderedDict()

    def record(self, action: str, client: str | None) -> None:
        """Count one action, or raise `RequestError` if the client has used up its allowance."""
        now = time.monotonic()
        key = (action, client)
        times = self._recent_times.setdefault(key, deque(maxlen=MAX_PER_MINUTE[action]))
        self._recent_times.move_to_end(key)
        if len(self._recent_times) > MAX_RATE_COUNTERS:
            self._recent_times.popitem(last=False)
        if len(times) == times.maxlen and now - times[0] < 60:
            raise RequestError("too_often", 429)
        times.append(now)


RATE_LIMITER = web.AppKey("rate_limiter", RateLimiter)


def public(handler: Handler) -> Handler:
    """Open a route to unpaired clients. It must reveal nothing about the farm."""
    _public_handlers.add(handler)
    return handler


@web.middleware
async def access_control(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Check a request before its route runs, and turn the hub's errors into JSON responses."""
    # This stops DNS rebinding. Another site can point its name at the hub, but the browser then sends that name.
    if not _is_allowed_host(request):
        raise web.HTTPForbidden(text="Open this page by the hub's own address, or add this name to hub.aliases.")
    try:
        if request.match_info.handler not in _public_handlers:
            if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
                raise RequestError("other_site", 403)
            require_pairing(request)
        if request.method not in ("GET", "HEAD"):
            if not _is_from_own_page(request):
                raise RequestError("other_site", 403)
            limit_rate(request, "change")
        return await handler(request)
    except RequestError as error:
        return json_response({"error": error.reason, "detail": error.detail}, status=error.status)
    except StorageError:
        return json_response({"error": "storage"}, status=507)


async def add_security_headers(request: web.Request, response: web.StreamResponse) -> None:
    """Add the headers that every response has, unless its route has set them."""
    hub = get_hub(request)
    connect_sources = "'self'"
    if (
        hub.config.hub.lan and not hub.config.hub.tls
    ):  # The pairing screen tests whether the phone can reach the hub by name.
        connect_sources += f" http://{hub.name}.local:{hub.port}"
    headers = {
        "Cache-Control": "no-store",
        "Content-Security-Policy": f"default-src 'self'; img-src 'self' data: blob:; connect-src {connect_sources}; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        "Cross-Origin-Resource-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
    for name, value in headers.items():
        response.headers.setdefault(name, value)


def require_pairing(request: web.Request) -> None:
    """Raise `RequestError` unless the request is from a paired phone or from a browser on this computer."""
    if not _is_local_browser(request) and not find_phone(request):
        raise RequestError("not_paired", 401)


def limit_rate(request: web.Request, action: str) -> None:
    request.app[RATE_LIMITER].record(action, request.remote)


def find_phone(request: web.Request) -> PairedPhone | None:
    """Return the paired phone that sent the request, if one did."""
    for token in read_tokens(request):
        if phone := get_hub(request).stores.pairing.authenticate(token):
            return phone
    return None


def read_tokens(request: web.Request) -> list[str]:
    """Return the pairing tokens in the request's cookies. Some may belong to other hubs on this computer."""
    tokens = [value for name, value in request.cookies.items() if name == _cookie_name(value)]
    return tokens[-MAX_COOKIES:]


def set_token_cookie(request: web.Request, response: web.StreamResponse, token: str) -> None:
    name = _cookie_name(token)
    response.set_cookie(
        name, token, max_age=COOKIE_LIFETIME_SECONDS, httponly=True, samesite="Strict", secure=request.secure
    )


def _cookie_name(token: str) -> str:
    # Cookies ignore ports, so with one fixed name, two hubs on one computer would overwrite each other's.
    return f"leafedge-{token[:4]}"


def _is_local_browser(request: web.Request) -> bool:
    """Return whether a browser on this computer sent the request. A proxy here uses loopback too, but for anyone."""
    from_loopback = request.remote in ("127.0.0.1", "::1") and _read_host(request) in LOOPBACK_HOSTS
    has_proxy_header = any(header.lower().startswith(_PROXY_HEADER_PREFIXES) for header in request.headers)
    is_http_1_0 = request.version < HttpVersion11  # By default nginx adds no header, but it speaks HTTP/1.0.
    return from_loopback and not has_proxy_header and not is_http_1_0


def _read_host(request: web.Request) -> str:
    """Return the Host header in lower case, without its port or an IPv6 address's brackets."""
    host = request.headers.get("Host", "").lower()
    name, _, port = host.rpartition(":")
    if name and port.isdecimal():
        host = name
    return host.strip("[]")


def _is_allowed_host(request: web.Request) -> bool:
    hub = get_hub(request)
    host = _read_host(request)
    if host in (*LOOPBACK_HOSTS, *hub.certified_hosts, *map(str.lower, hub.config.hub.aliases)):
        return True
    if not hub.config.hub.lan:
        return False
    computer_name = socket.gethostname().lower()
    return host in (f"{hub.name}.local", computer_name, f"{computer_name}.local") or _is_ip_address(host)


def _is_ip_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _is_from_own_page(request: web.Request) -> bool:
    origin = request.headers.get("Origin")
    same_origin = origin is None or origin.partition("://")[2].lower() == request.headers["Host"].lower()
    return CSRF_HEADER in request.headers and same_origin
