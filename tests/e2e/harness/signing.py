"""Access keys, and SigV4 checked against botocore's signer."""
import calendar
import re
import secrets
import time
from dataclasses import dataclass

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

_AUTHORIZATION = re.compile(r"AWS4-HMAC-SHA256 Credential=(\w+)/\d{8}/([\w-]+)/(\w+)/aws4_request, ?"
                            r"SignedHeaders=([\w;-]+), ?Signature=([0-9a-f]{64})")
TOLERATED_SKEW = 300


class ApiError(Exception):
    """An error as AWS words it. `violation` marks one that a correct client never causes."""

    def __init__(self, code, message="", status=400, violation=False):
        super().__init__(f"{code}: {message}")
        self.code, self.message, self.status, self.violation = code, message, status, violation


@dataclass
class Key:
    id: str
    secret: str
    token: str
    expires: float  # Set it to 0 to revoke the key.


class Keys:
    def __init__(self, clock):
        self._clock = clock
        self._keys = {}

    def issue(self, lifetime=None):
        """Role credentials; or, with no lifetime, a user's key, which has no token."""
        key = Key("TEST" + secrets.token_hex(8).upper(), secrets.token_urlsafe(28) + "/+",
                  lifetime and secrets.token_urlsafe(600) + "/+=", self._clock() + (lifetime or 1e9))
        self._keys[key.id] = key
        return key

    def verify(self, request, region, service):
        """Returns the key that signed the request, or raises ApiError."""
        match = _AUTHORIZATION.fullmatch(request.headers.get("Authorization", ""))
        if not match or match[1] not in self._keys:
            raise ApiError("InvalidClientTokenId", "no signature, or an unknown key", 403, violation=True)
        key, signed = self._keys[match[1]], match[4].split(";")
        needed = {"host", "x-amz-date"} | {h for h in map(str.lower, request.headers) if h[:6] == "x-amz-"}
        if not needed <= set(signed) or request.headers.get("X-Amz-Security-Token") != key.token:
            raise ApiError("IncompleteSignature", f"signed {signed}, or a wrong token", 403, violation=True)

        if wrong := [name for name in signed if len(request.headers.get_all(name, [])) != 1]:
            raise ApiError("IncompleteSignature", f"signed, but not sent once: {wrong}", 403, violation=True)

        stamp = request.headers["X-Amz-Date"]
        copy = AWSRequest(request.method, f"http://{request.headers['Host']}{request.path}",
                          {name: request.headers[name] for name in signed}, request.body)
        copy.context["timestamp"] = stamp
        signer = SigV4Auth(Credentials(key.id, key.secret, key.token), service, region)
        expected = signer.signature(signer.string_to_sign(copy, signer.canonical_request(copy)), copy)
        if (match[2], match[3], match[5]) != (region, service, expected):
            raise ApiError("SignatureDoesNotMatch", f"not signed for {region}/{service}", 403, violation=True)

        skew = calendar.timegm(time.strptime(stamp, "%Y%m%dT%H%M%SZ")) - self._clock()
        if abs(skew) > TOLERATED_SKEW:
            code = "InvalidSignatureException" if service == "ecs" else "SignatureDoesNotMatch"
            raise ApiError(code, f"Signature {'expired' if skew < 0 else 'not yet current'}: {stamp}", 403)
        if key.expires < self._clock():
            code = "ExpiredTokenException" if service == "ecs" else "ExpiredToken"
            raise ApiError(code, "The security token included in the request is expired", 403)
        return key
