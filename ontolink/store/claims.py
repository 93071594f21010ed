"""Which runs have a live process. Each holds a lock file, which the system releases however the process ends."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


class Claims:
    """Callers hold a connection to the store while they take or test a claim, so that the two cannot cross."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._held: dict[int, BaseFileLock] = {}

    def take(self, run_id: int) -> bool:
        """Claim a run, unless somebody has."""
        lock = FileLock(self._file(run_id), mode=0o600, thread_local=False)
        if run_id in self._held:
            return False
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self._held[run_id] = lock
        return True

    def release(self, run_id: int) -> None:
        if lock := self._held.pop(run_id, None):
            lock.release()
            self._file(run_id).unlink(missing_ok=True)

    def is_taken(self, run_id: int) -> bool:
        if not self._file(run_id).exists():
            return False
        if not self.take(run_id):
            return True
        self.release(run_id)
        return False

    def _file(self, run_id: int) -> Path:
        return self._store.with_name(f".{self._store.name}.{run_id}.lock")
