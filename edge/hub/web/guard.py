"""Who may ask what. Every request passes through `guard`, and a route is closed unless it is marked `public`."""

import socket
from ipaddress import ip_address

from aiohttp import HttpVersion11, web
from aiohttp.typedefs import Handler

from edge.config.hub import THIS_COMPUTER
from edge.hub.errors import Refusal, StorageError
from edge.hub.pairing import Phone
from edge.hub.web.asking import answer, hub_of
from edge.hub.web.rates import Rates

RATES = web.AppKey("rates", Rates)
OWN_PAGE = "X-Leafedge"
"""A page of another site cannot send this header without a permission that the hub never gives."""
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via", "cf-connecting-ip", "true-client-ip", "tailscale-")
_COOKIE_SECONDS = 400 * 86400
"""The most that browsers allow. Each visit renews it."""
_MAX_COOKIES = 10
_PUBLIC: set[Handler] = set()


def public(handler: Handler) -> Handler:
    """Mark a route that holds nothing of the farm's."""
    _PUBLIC.add(handler)
    return handler


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    # Another site can point its own name at the hub, but the browser then sends that name as the host.
    if not _is_our_name(request):
        raise web.HTTPForbidden(text="Open this page by the hub's own address, or add this name to hub.aliases.")
    try:
        if request.match_info.handler not in _PUBLIC:
            if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
                raise Refusal("other_site", 403)
            admit(request)
        if request.method not in ("GET", "HEAD"):
            if not _is_from_our_page(request):
                raise Refusal("other_site", 403)
            limit(request, "change")
        return await handler(request)
    except Refusal as refusal:
        return answer({"error": refusal.reason, "detail": refusal.detail}, status=refusal.status)
    except StorageError:
        return answer({"error": "storage"}, status=507)


def admit(request: web.Request) -> None:
    if not is_local(request) and not phone_of(request):
        raise Refusal("not_paired", 401)


def limit(request: web.Request, action: str) -> None:
    request.app[RATES].spend(action, request.remote)


def is_local(request: web.Request) -> bool:
    """A browser on this computer. A proxy here connects from loopback too, on behalf of anyone."""
    forwarded = any(header.lower().startswith(_PROXY_HEADERS) for header in request.headers)
    unannounced_proxy = request.version < HttpVersion11  # nginx by default adds no header, but speaks HTTP/1.0.
    here = request.remote in ("127.0.0.1", "::1") and _host(request) in THIS_COMPUTER
    return here and not forwarded and not unannounced_proxy


def phone_of(request: web.Request) -> Phone | None:
    return next(filter(None, map(hub_of(request).stores.pairing.phone, tokens_of(request))), None)


def tokens_of(request: web.Request) -> list[str]:
    return [token for name, token in request.cookies.items() if name == _cookie_name(token)][-_MAX_COOKIES:]


def give_cookie(response: web.StreamResponse, token: str) -> None:
    response.set_cookie(_cookie_name(token), token, max_age=_COOKIE_SECONDS, httponly=True, samesite="Strict")


def _cookie_name(token: str) -> str:
    """Cookies ignore ports, so two hubs on one computer would otherwise overwrite each other's."""
    return f"leafedge-{token[:4]}"


def _host(request: web.Request) -> str:
    host = request.headers.get("Host", "").lower()
    name, _, port = host.rpartition(":")
    return (name if name and port.isdecimal() else host).strip("[]")


def _is_our_name(request: web.Request) -> bool:
    hub, host = hub_of(request), _host(request)
    if host in THIS_COMPUTER or host in map(str.lower, hub.config.hub.aliases):
        return True
    computer = socket.gethostname().lower()
    return hub.config.hub.lan and (host in (f"{hub.name}.local", computer, f"{computer}.local") or _is_address(host))


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _is_from_our_page(request: web.Request) -> bool:
    origin = request.headers.get("Origin")
    same_origin = origin is None or origin.partition("://")[2].lower() == request.headers["Host"].lower()
    return OWN_PAGE in request.headers and same_origin
