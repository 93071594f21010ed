"""Keeping a model's answers, which may quote a note, so that only the holder of that note can read them."""

import hashlib
import secrets
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from ontolink.errors import StoreError
from ontolink.llm.cache import Cache

MARK = "sealed2:"
_NONCE_BYTES = 12
_FIRST_MARK = "sealed1:"
"""Version 0.1.0 masked answers with a SHAKE-256 stream. Those are still read, and never written."""
_FIRST_NONCE_BYTES = 16


def seal(answer: str, secret: str) -> str:
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return MARK + b64encode(nonce + _cipher(secret, nonce).encrypt(nonce, _bytes(answer), None)).decode()


def unseal(sealed: str, secret: str) -> str:
    try:
        data = b64decode(sealed.partition(":")[2])
        if sealed.startswith(_FIRST_MARK):
            plain = _unmask(data[:_FIRST_NONCE_BYTES], data[_FIRST_NONCE_BYTES:], secret)
        else:
            plain = _cipher(secret, data[:_NONCE_BYTES]).decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None)
        return plain.decode(errors="surrogatepass")
    except (InvalidTag, ValueError):
        raise StoreError("A model's answer in the store is damaged, or was sealed under another text.") from None


def _cipher(secret: str, nonce: bytes) -> AESGCM:
    """The store holds each note's SHA-256, so the key must not follow from that."""
    return AESGCM(HKDF(SHA256(), 32, salt=nonce, info=MARK.encode()).derive(_bytes(secret)))


def _unmask(nonce: bytes, data: bytes, secret: str) -> bytes:
    stream = hashlib.shake_256(nonce + _bytes(secret)).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


@dataclass(frozen=True)
class SealedCache:
    """Values are sealed under their keys, which are hashes of prompts, and only hashes of those keys are stored."""

    cache: Cache

    def get_many(self, keys: Sequence[str]) -> dict[str, str]:
        """A damaged value counts as missing, so the model is asked again."""
        by_name, opened = {_name(key): key for key in keys}, {}
        for name, value in self.cache.get_many(list(by_name)).items():
            with suppress(StoreError):
                opened[by_name[name]] = unseal(value, by_name[name])
        return opened

    def put_many(self, values: dict[str, str]) -> None:
        self.cache.put_many({_name(key): seal(value, key) for key, value in values.items()})


def _name(key: str) -> str:
    """The same in every version, so that older answers are found."""
    return hashlib.sha256((_FIRST_MARK + key).encode()).hexdigest()
