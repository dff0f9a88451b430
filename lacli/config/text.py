"""Parses numbers in text, and reads files of bounded size."""

import re
from decimal import Decimal
from pathlib import Path

from lacli.config import limits
from lacli.errors import InputError

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_NUMBER = re.compile(rf"([-+]?(?:{_DIGITS}\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{{1,4}})?)\s*(%?)")
_FRACTION = re.compile(r"0\.[0-9]{1,20}")
_NOT_FINITE = re.compile(r"[-+]?\.?(?:nan|inf)", re.IGNORECASE)


class AmbiguousFloat(float):
    """A number such as `10.000`, which is 10 or 10,000 depending on the locale."""


def parse_number(text: str) -> float | None:
    """Return the number in `text`, or None. `010` is decimal, and `1e5` is an integer."""
    if _FRACTION.fullmatch(text):  # most numbers of a large table
        return float(text)
    text = text.strip().replace("−", "-")
    match = _NUMBER.fullmatch(text) if len(text) < 100 else None
    if not match:
        return float(text.replace(".", "")) if _NOT_FINITE.fullmatch(text) else None
    digits, percent = match.groups()
    if percent:
        return float(Decimal(digits).scaleb(-2))
    if digits.endswith(".000") and len(digits) < 8 and digits[0] != "0":
        return AmbiguousFloat(digits)
    if "." not in digits and abs(float(digits)) < 1e30 and float(digits).is_integer():
        return int(Decimal(digits))
    return float(digits)


def read_bounded_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limits.MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read it: {getattr(error, 'strerror', error)}") from error
    if len(content) > limits.MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {limits.MAX_FILE_BYTES // 2**20} MB")
    if max(map(content.count, (b",", b";", b"\t", b"\n"))) > limits.MAX_VALUES:
        raise InputError(f"{path}: more than the limit of {limits.MAX_VALUES:,} values or lines")
    return content
