"""The routes about the hub itself: its languages, pairing and push notifications."""

from contextlib import suppress
from typing import Annotated

import msgspec
import segno
from aiohttp import web
from msgspec import Meta

from edge.hub.errors import RequestError, StorageError
from edge.hub.invitation import make_invitation
from edge.hub.mdns import find_lan_addresses
from edge.hub.ntfy import make_subscribe_link
from edge.hub.pairing import CODE_LIFETIME_MINUTES
from edge.hub.web.access import find_phone, limit_rate, public, read_tokens, set_token_cookie
from edge.hub.web.http import get_hub, get_language, json_response, read_json_body

routes = web.RouteTableDef()

_ShortText = Annotated[str, Meta(max_length=200)]


class _NameBody(msgspec.Struct):
    name: _ShortText = ""


class _PairBody(msgspec.Struct):
    code: _ShortText
    name: _ShortText = ""


@routes.get("/words")
@public
async def get_translations(request: web.Request) -> web.Response:
    """Return the page's phrases. The page asks for them on each visit, so this also renews a phone's cookie."""
    hub = get_hub(request)
    language = get_language(request)
    response = json_response(
        {
            "code": language.code,
            "languages": {code: choice.name for code, choice in hub.languages.by_code.items()},
            "words": language.page | {"list": language.phrases["list"]},
        }
    )
    with suppress(StorageError):
        for token in read_tokens(request):
            if hub.stores.pairing.authenticate(token):
                set_token_cookie(request, response, token)
    return response


@routes.get("/hello")
@public
async def answer_probe(_: web.Request) -> web.Response:
    """Let a page that was opened by IP address find out whether its phone can resolve the `.local` name."""
    return web.Response(status=204, headers={"Cross-Origin-Resource-Policy": "cross-origin"})


@routes.post("/pair")
@public
async def pair_phone(request: web.Request) -> web.Response:
    limit_rate(request, "pair")
    body = await read_json_body(request, _PairBody)
    response = json_response({})
    if not find_phone(request):  # A paired phone that scans again keeps its pairing, and leaves the code unused.
        set_token_cookie(request, response, get_hub(request).stores.pairing.redeem_code(body.code, body.name))
        get_hub(request).fleet.notify_change()
    return response


@routes.get("/api/settings")
async def get_settings(request: web.Request) -> web.Response:
    hub = get_hub(request)
    phone = find_phone(request)
    return json_response(
        {
            "lan": hub.config.hub.lan,
            "phones": hub.stores.pairing.list_phones(),
            "this_phone": phone.id if phone else None,
            "labelled": hub.stores.labels.count(),
        }
    )


@routes.post("/api/phones")
async def invite_phone(request: web.Request) -> web.Response:
    hub = get_hub(request)
    body = await read_json_body(request, _NameBody)
    address = _find_hub_address(request)
    if not address:
        raise RequestError("no_lan", 409)
    code = hub.stores.pairing.create_code(body.name)
    invitation = make_invitation(hub.config.hub, code, [address], hub.name, hub.port)
    return json_response(
        {
            "code": invitation.code,
            "page": invitation.page_url,
            "qr": _encode_qr_code(invitation.qr_code),
            "minutes": CODE_LIFETIME_MINUTES,
        }
    )


@routes.post("/api/phones/{number:[0-9]{1,9}}/name")
async def rename_phone(request: web.Request) -> web.Response:
    body = await read_json_body(request, _NameBody)
    get_hub(request).stores.pairing.rename(int(request.match_info["number"]), body.name)
    get_hub(request).fleet.notify_change()
    return json_response({})


@routes.post("/api/phones/{number:[0-9]{1,9}}/revoke")
async def revoke_phone(request: web.Request) -> web.Response:
    hub = get_hub(request)
    hub.stores.pairing.revoke(int(request.match_info["number"]))
    hub.fleet.notify_change()  # This ends the revoked phone's long poll.
    return json_response({})


@routes.get("/api/subscription")
async def get_subscription(request: web.Request) -> web.Response:
    """Return what a phone needs in order to follow the farm's ntfy topic."""
    push = get_hub(request).push
    if not push:
        raise RequestError("gone", 404)
    limit_rate(request, "subscribe")
    hub_address = _find_hub_address(request)
    server = await push.client.find_address_for_phones(hub_address)
    if not server:
        raise RequestError("ntfy_on_loopback", 409)
    link = make_subscribe_link(server, push.client.config.topic)
    return json_response(
        {
            "server": str(server).rstrip("/"),
            "topic": push.client.config.topic,
            "link": link,
            "qr": _encode_qr_code(segno.make_qr(link)),
            "uses_login": push.client.uses_login,
            "self_hosted": server.host != "ntfy.sh",
            "on_hub": server.host == hub_address,
        }
    )


@routes.post("/api/test-alert")
async def send_test_alert(request: web.Request) -> web.Response:
    """Queue a test notification and return its id, which the overview gives once it is delivered."""
    limit_rate(request, "test")
    push = get_hub(request).push
    return json_response({"id": push.queue_test(get_language(request).page["test_message"]) if push else None})


def _find_hub_address(request: web.Request) -> str | None:
    """Return the hub's address on the asking phone's network, where other phones are most likely to be too."""
    config = get_hub(request).config.hub
    addresses = find_lan_addresses(config.host) if config.lan else []
    reached_address = request.transport.get_extra_info("sockname")[0] if request.transport else ""
    return reached_address if reached_address in addresses else next(iter(addresses), None)


def _encode_qr_code(code: segno.QRCode) -> str:
    return code.svg_data_uri(scale=8, border=4, light="#fff")
