"""The routes about the hub itself: its languages, pairing and push notifications."""

from contextlib import suppress
from typing import Annotated

import msgspec
from aiohttp import web
from msgspec import Meta

from edge.hub.errors import RequestError, StorageError
from edge.hub.invitation import Invitation
from edge.hub.mdns import find_lan_addresses
from edge.hub.pairing import CODE_LIFETIME_MINUTES
from edge.hub.web.access import find_phone, limit_rate, public, read_tokens, set_token_cookie
from edge.hub.web.http import get_hub, get_language, json_response, read_json_body

routes = web.RouteTableDef()

_ShortText = Annotated[str, Meta(max_length=200)]


class _InviteBody(msgspec.Struct):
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
                set_token_cookie(response, token)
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
        set_token_cookie(response, get_hub(request).stores.pairing.redeem_code(body.code, body.name))
    return response


@routes.get("/api/settings")
async def get_settings(request: web.Request) -> web.Response:
    hub = get_hub(request)
    phone = find_phone(request)
    ntfy = hub.config.hub.ntfy
    return json_response(
        {
            "lan": hub.config.hub.lan,
            "phones": hub.stores.pairing.list_phones(),
            "this_phone": phone.id if phone else None,
            "ntfy": {"server": ntfy.server, "topic": ntfy.topic} if ntfy else None,
            "labelled": hub.stores.labels.count(),
        }
    )


@routes.post("/api/phones")
async def invite_phone(request: web.Request) -> web.Response:
    hub = get_hub(request)
    body = await read_json_body(request, _InviteBody)
    addresses = find_lan_addresses(hub.config.hub.host) if hub.config.hub.lan else []
    if not addresses:
        raise RequestError("no_lan", 409)
    # The new phone is most likely on the same network as the one that invites it.
    reached_address = request.transport.get_extra_info("sockname")[0] if request.transport else ""
    address = reached_address if reached_address in addresses else addresses[0]
    invitation = Invitation(hub.stores.pairing.create_code(body.name), address, hub.port, hub.name)
    return json_response(
        {
            "code": invitation.code,
            "page": invitation.page_url,
            "qr": invitation.qr_code.svg_data_uri(scale=8, border=4, light="#fff"),
            "minutes": CODE_LIFETIME_MINUTES,
        }
    )


@routes.post("/api/phones/{number:[0-9]{1,9}}/revoke")
async def revoke_phone(request: web.Request) -> web.Response:
    hub = get_hub(request)
    hub.stores.pairing.revoke(int(request.match_info["number"]))
    hub.fleet.notify_change()  # This ends the revoked phone's long poll.
    return json_response({})


@routes.post("/api/test-alert")
async def send_test_alert(request: web.Request) -> web.Response:
    limit_rate(request, "test")
    push = get_hub(request).push
    if not push:
        return json_response({"push": None})
    await push.send_test()
    return json_response({"push": {"error": push.error}})
