"""The cipher of HLS segments: AES-128-CBC. It proves nothing, and is never used for our own data."""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

KEY_BYTES = 16


def decrypt(key: bytes, iv: bytes, segment: bytes) -> bytes:
    """Raises ValueError if the key has another size, or the segment does not end as it should."""
    decryptor = Cipher(algorithms.AES128(key), modes.CBC(iv)).decryptor()
    unpadder = PKCS7(algorithms.AES128.block_size).unpadder()
    return unpadder.update(decryptor.update(segment) + decryptor.finalize()) + unpadder.finalize()
