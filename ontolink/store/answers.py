"""The cache of model answers, which all runs in a store share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ontolink.store.database import transaction


@dataclass(frozen=True)
class AnswerCache:
    """Answers by the hash of their model and prompt. The first answer to a key is the one that stays."""

    path: Path
    wait: float

    def get_many(self, keys: Sequence[str]) -> dict[str, str]:
        if not keys:
            return {}
        with transaction(self.path, write=False, wait=self.wait) as connection:
            # Only a list of constants is looked up in the key's index; any other form scans the table.
            query = f"SELECT key, answer FROM model_answers WHERE key IN ({', '.join('?' * len(keys))})"
            return dict(connection.execute(query, list(keys)).fetchall())

    def put_many(self, answers: Mapping[str, str]) -> None:
        if answers:
            with transaction(self.path, write=True, wait=self.wait) as connection:
                connection.execute(
                    "INSERT OR IGNORE INTO model_answers SELECT unnest(?), unnest(?)",
                    [list(answers), list(answers.values())],
                )
