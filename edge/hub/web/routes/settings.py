"""The routes about the hub itself: languages, pairing and push."""

from contextlib import suppress
from typing import Annotated

import msgspec
from aiohttp import web
from msgspec import Meta

from edge.hub.errors import Refusal, StorageError
from edge.hub.mdns import Invitation, lan_addresses
from edge.hub.pairing import CODE_MINUTES
from edge.hub.web.asking import answer, body_of, hub_of, language_of
from edge.hub.web.guard import give_cookie, limit, phone_of, public, tokens_of

routes = web.RouteTableDef()
_Short = Annotated[str, Meta(max_length=200)]


class _Naming(msgspec.Struct):
    name: _Short = ""


class _Redeeming(_Naming, kw_only=True):
    code: _Short


@routes.get("/words")
@public
async def words(request: web.Request) -> web.Response:
    language, languages = language_of(request), hub_of(request).wording.languages
    choices = {code: one.name for code, one in languages.items()}
    page = language.page | {"list": language.phrases["list"]}
    response = answer({"code": language.code, "languages": choices, "words": page})
    with suppress(StorageError):  # The page asks for its words on each visit, so this is where a cookie is renewed.
        for token in filter(hub_of(request).stores.pairing.phone, tokens_of(request)):
            give_cookie(response, token)
    return response


@routes.get("/hello")
@public
async def hello(_: web.Request) -> web.Response:
    """Lets the page, opened by number, find out whether this phone can look the `.local` name up."""
    return web.Response(status=204, headers={"Cross-Origin-Resource-Policy": "cross-origin"})


@routes.post("/pair")
@public
async def pair(request: web.Request) -> web.Response:
    limit(request, "pair")
    said, response = await body_of(request, _Redeeming), answer({})
    if not phone_of(request):  # A phone that scans again keeps its place, and the code stays good for another.
        give_cookie(response, hub_of(request).stores.pairing.redeem(said.code, said.name))
    return response


@routes.get("/api/settings")
async def settings(request: web.Request) -> web.Response:
    hub, asking = hub_of(request), phone_of(request)
    ntfy = hub.config.hub.ntfy
    return answer(
        {
            "lan": hub.config.hub.lan,
            "phones": hub.stores.pairing.phones(),
            "this_phone": asking and asking.id,
            "ntfy": ntfy and {"server": ntfy.server, "topic": ntfy.topic},
            "labelled": hub.stores.labels.count(),
        }
    )


@routes.post("/api/phones")
async def invite(request: web.Request) -> web.Response:
    hub, name = hub_of(request), (await body_of(request, _Naming)).name
    if not (addresses := lan_addresses(hub.config.hub.host) if hub.config.hub.lan else []):
        raise Refusal("no_lan", 409)
    reached = request.transport and request.transport.get_extra_info("sockname")[0]
    address = reached if reached and reached in addresses else addresses[0]
    invitation = Invitation(hub.stores.pairing.invite(name), address, hub.port, hub.name)
    qr = invitation.qr.svg_data_uri(scale=8, border=4, light="#fff")
    return answer({"code": invitation.code, "page": invitation.page, "qr": qr, "minutes": CODE_MINUTES})


@routes.post("/api/phones/{number:[0-9]{1,9}}/revoke")
async def revoke(request: web.Request) -> web.Response:
    hub = hub_of(request)
    hub.stores.pairing.revoke(int(request.match_info["number"]))
    hub.fleet.touch()
    return answer({})


@routes.post("/api/test-alert")
async def test_alert(request: web.Request) -> web.Response:
    limit(request, "test")
    if push := hub_of(request).push:
        await push.test()
    return answer({"push": push and {"error": push.error}})
