"""The routes that serve the page's own files, which are read and compressed once at start-up."""

import gzip
import hashlib
from pathlib import Path

from aiohttp import web

from edge.hub.web.access import public

_STATIC_FOLDER = Path(__file__).parents[2] / "static"
_CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def build_routes() -> list[web.RouteDef]:
    return [_build_route(file) for file in _STATIC_FOLDER.iterdir() if file.suffix in _CONTENT_TYPES]


def _build_route(file: Path) -> web.RouteDef:
    content = file.read_bytes()
    compressed = gzip.compress(content)
    etag = f'W/"{hashlib.sha256(content).hexdigest()[:16]}"'
    headers = {
        "Content-Type": f"{_CONTENT_TYPES[file.suffix]}; charset=utf-8",
        "ETag": etag,
        "Vary": "Accept-Encoding",
        "Cache-Control": "no-cache",
    }

    @public
    async def serve_file(request: web.Request) -> web.Response:
        if request.headers.get("If-None-Match") == etag:
            return web.Response(status=304, headers=headers)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            return web.Response(body=compressed, headers=headers | {"Content-Encoding": "gzip"})
        return web.Response(body=content, headers=headers)

    return web.get("/" if file.name == "index.html" else f"/{file.name}", serve_file)
