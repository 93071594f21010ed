"""Keeping a model's answers, which may quote a note, so that only the holder of that note can read them."""

import hashlib
import secrets
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass

from ontolink.llm.cache import Cache

MARK = "sealed1:"
_NONCE_BYTES = 16


def seal(answer: str, secret: str) -> str:
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return MARK + b64encode(nonce + _mask(answer.encode(errors="surrogatepass"), secret, nonce)).decode()


def unseal(sealed: str, secret: str) -> str:
    data = b64decode(sealed.removeprefix(MARK))
    return _mask(data[_NONCE_BYTES:], secret, data[:_NONCE_BYTES]).decode(errors="surrogatepass")


def _mask(data: bytes, secret: str, nonce: bytes) -> bytes:
    stream = hashlib.shake_256(nonce + secret.encode()).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


@dataclass(frozen=True)
class SealedCache:
    """Values are sealed under their keys, which are hashes of prompts, and only hashes of those keys are stored."""

    cache: Cache

    def get_many(self, keys: Sequence[str]) -> dict[str, str]:
        by_name = {_name(key): key for key in keys}
        found = self.cache.get_many(list(by_name))
        return {by_name[name]: unseal(value, by_name[name]) for name, value in found.items()}

    def put_many(self, values: dict[str, str]) -> None:
        self.cache.put_many({_name(key): seal(value, key) for key, value in values.items()})


def _name(key: str) -> str:
    return hashlib.sha256((MARK + key).encode()).hexdigest()
