"""An argument parser that suggests what a misspelt command, option or choice was meant to be."""

import argparse
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, NoReturn

_OPTION = re.compile(r"(?<![\w-])--?\w[\w-]+")
_INVALID_CHOICE = re.compile(r"invalid choice: '(.*)' \(choose from (.*)\)$")


class Parser(argparse.ArgumentParser):
    """The parsers of its commands are of this class too, so each suggests from its own options."""

    def parse_known_args(self, *args: Any, **kwargs: Any) -> Any:
        parsed, unknown = super().parse_known_args(*args, **kwargs)
        for option in filter(None, map(_OPTION.match, unknown)):
            if hint := _did_you_mean(option[0], _OPTION.findall(self.format_help())):
                self.error(f"unrecognized arguments: {option[0]}{hint}")
        return parsed, unknown

    def error(self, message: str) -> NoReturn:
        if choice := _INVALID_CHOICE.search(message):
            message += _did_you_mean(choice[1], re.findall(r"[\w-]+", choice[2]))
        super().error(message)


def _did_you_mean(typed: str, known: Iterable[str]) -> str:
    by_word = {name.lstrip("-"): name for name in known}
    return "".join(
        f"; did you mean {by_word[word]}?" for word in get_close_matches(typed.lstrip("-").lower(), by_word, 1)
    )
