"""A note's date, from the ways that tables write it to ISO 8601."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time
from functools import lru_cache
from typing import Literal

from ontolink.errors import InputError

DateOrder = Literal["dmy", "mdy"]

_UNIX_TIME = re.compile(r"(1[0-8]\d{8})(\d{3})?")  # in seconds, or in milliseconds as pandas writes JSON
_YEAR_FIRST = re.compile(r"\d{4}")
_UNLIKE_DAYS = datetime(2000, 1, 1), datetime(2004, 3, 3)


@lru_cache(maxsize=4096)
def iso_date(written: str, order: DateOrder | None = None) -> str:
    """The day, with the time if one is given. Nothing is guessed: "01/02/2024" needs an `order`."""
    moment = _moment(written, order)
    return moment.date().isoformat() if moment.time() == time() else moment.isoformat(timespec="seconds")


def _moment(written: str, order: DateOrder | None) -> datetime:
    if match := _UNIX_TIME.fullmatch(written):
        return datetime.fromtimestamp(int(match[1]), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(written)
    day_first = [False] if _YEAR_FIRST.match(written) else [order == "dmy"] if order else [True, False]
    readings = {_parsed(written, first) for first in day_first}
    if len(readings) > 1:
        raise InputError("either the day or the month may come first; say which with --date-order dmy or mdy")
    return readings.pop()


def _parsed(written: str, day_first: bool) -> datetime:
    """dateutil fills what a date lacks from a default, so a whole date is one that two defaults leave the same."""
    from dateutil.parser import parse

    with suppress(ValueError, ArithmeticError):
        if len(written) < 60 and not written.isdecimal():
            one, other = (
                parse(written, dayfirst=day_first, default=day, tzinfos=lambda _, offset: offset)
                for day in _UNLIKE_DAYS
            )
            if one == other:
                return one
    raise InputError("it is not a day like 2024-03-01, 1 March 2024 or 13/03/2024")
