"""Requesting one address of an HTTP camera, and logging in to it."""

import base64
import hashlib
import ssl
import string
from collections.abc import Callable
from http.client import HTTPResponse
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urljoin, urlsplit

from edge.cameras.drivers.base import CameraError

TIMEOUT_SECONDS = 10.0
MAX_REQUESTS = 6
"""The most requests for one picture, which leaves room for redirects and a login after each."""
_REDIRECTS = (301, 302, 303, 307, 308)
_HASH_BY_DIGEST_ALGORITHM = {"MD5": "md5", "SHA-256": "sha256"}


class CameraHttpClient:
    """Talks to the URL's host alone: it uses no proxy, and follows no redirect to another host.

    urllib's own login handlers are not used, because they try a wrong password six times, and cameras then lock the
    account.
    """

    def __init__(self, url: str, certificate: str | None) -> None:
        parts = urlsplit(url)
        self._user = unquote(parts.username or "")
        self._password = unquote(parts.password or "")
        self._url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._opener = request.OpenerDirector()
        self._opener.add_handler(request.HTTPHandler())
        self._opener.add_handler(request.HTTPSHandler(context=_trust_only(certificate) if certificate else None))

    def open(self) -> HTTPResponse:
        """Return the camera's successful response. Raises `CameraError`, `OSError` or `HTTPException`."""
        url = self._url
        authorization = None
        for _ in range(MAX_REQUESTS):
            query = request.Request(quote(url, safe=string.punctuation), headers={"Cache-Control": "no-cache"})
            if authorization:
                query.add_header("Authorization", authorization)
            response: HTTPResponse = self._opener.open(query, timeout=TIMEOUT_SECONDS)
            if response.status == 200:
                return response
            response.close()
            if response.status in _REDIRECTS:
                url = _check_redirect(url, response.headers.get("Location", ""))
                authorization = None
            elif response.status == 401 and self._user and not authorization:
                authorization = self._answer_challenge(query, response.headers.get_all("WWW-Authenticate", []))
            else:
                raise HTTPError("", response.status, "", response.headers, None)
        raise CameraError("redirects without end; set camera.url to the address of its snapshot or its MJPEG stream")

    def _answer_challenge(self, query: request.Request, challenges: list[str]) -> str:
        """Return an Authorization header. Digest is preferred to Basic, which shows the password on the network."""
        for challenge in challenges:
            scheme, _, fields = challenge.partition(" ")
            if scheme.lower() == "digest":
                passwords = request.HTTPPasswordMgrWithDefaultRealm()
                passwords.add_password(None, query.full_url, self._user, self._password)
                parameters = request.parse_keqv_list(request.parse_http_list(fields))
                if "qop" in parameters:  # urllib overlooks `auth` in a list that has spaces.
                    parameters["qop"] = parameters["qop"].replace(" ", "")
                if parameters.get("algorithm", "MD5").upper() in _HASH_BY_DIGEST_ALGORITHM:
                    return f"Digest {_DigestLogin(passwords).get_authorization(query, parameters)}"
        if challenges and not any(challenge.lower().startswith("basic") for challenge in challenges):
            raise CameraError("wants an unknown kind of login; choose Digest or Basic in the camera's settings")
        return "Basic " + base64.b64encode(f"{self._user}:{self._password}".encode()).decode()


class _DigestLogin(request.AbstractDigestAuthHandler):
    """urllib's Digest login, with the SHA-256 that it lacks before Python 3.14."""

    def get_algorithm_impls(self, algorithm: str) -> tuple[Callable[[str], str], Callable[[str, str], str]]:
        def hash_text(text: str) -> str:
            return hashlib.new(_HASH_BY_DIGEST_ALGORITHM[algorithm.upper()], text.encode()).hexdigest()

        return hash_text, lambda secret, data: hash_text(f"{secret}:{data}")


def _check_redirect(url: str, location: str) -> str:
    """Return where a redirect leads, if that is on the same host and does not give up TLS."""
    target = urljoin(url, location)
    before, after = urlsplit(url), urlsplit(target)
    if after.hostname != before.hostname or after.scheme not in (before.scheme, "https"):
        raise CameraError("redirects to another host, or away from https; set camera.url to where a browser ends up")
    return target


def _trust_only(certificate: str) -> ssl.SSLContext:
    """Accept this one certificate, whatever name it holds. A camera's own rarely names the camera's address."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        context.load_verify_locations(certificate)
    except OSError:
        raise CameraError(f"{certificate} is not a readable PEM certificate; check camera.certificate") from None
    return context
