"""Text from a file that a person saved, which does not say how it is encoded."""

from collections.abc import Sequence

import charset_normalizer

# For keys and settings, where a wrong guess would change a secret unseen.
UNICODE = ("ascii", "utf_8", "utf_16", "utf_32")
# What spreadsheets and editors save in the countries that staff deal with. A list of addresses has few
# other letters to guess from, so each further encoding makes the guess worse. For the same reason Korean
# and Chinese are the strict sets: their supersets accept nearly any Shift_JIS file. Big5 is left out,
# because short EUC-JP files are taken for it.
USUAL = (
    *(*UNICODE, "utf_16_le", "utf_16_be"),
    *("cp932", "euc_jis_2004", "iso2022_jp_ext"),
    *("euc_kr", "gb2312", "cp1251", "cp1252"),
)


def decode(data: bytes, encodings: Sequence[str] = USUAL) -> str | None:
    """None if the bytes are text in none of the encodings."""
    best = charset_normalizer.from_bytes(
        data,
        cp_isolation=list(encodings),
        # One long sample: short ones would miss the few notes among the addresses.
        steps=1,
        chunk_size=1 << 16,
        # Full-width Latin letters count as noise, and would have a good file given up.
        threshold=2,
        # The letters of addresses resemble every language a little.
        language_threshold=0.55,
        # A "charset=" in the file is part of somebody's address.
        preemptive_behaviour=False,
    ).best()
    return None if best is None else str(best)
