"""A bounded cache for threads to share."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class _Cell(Generic[Value]):
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.value: Value | None = None


class Cache(Generic[Key, Value]):
    """Keeps the values that were used last. Threads that ask for one key make its value once."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self.reset()

    def reset(self) -> None:
        """Takes no lock, since after a fork the thread that holds one may be gone."""
        self._lock = threading.Lock()
        self._discarding = threading.Lock()
        self._cells: OrderedDict[Key, _Cell[Value]] = OrderedDict()
        self.made = 0

    def get(self, key: Key, make: Callable[[], Value]) -> Value:
        with self._lock:
            cell = self._cells.setdefault(key, _Cell())
            self._cells.move_to_end(key)
            oldest = self._cells.popitem(last=False) if len(self._cells) > self._capacity else None
        # Dropping a value can wait for a device, so that comes after the lock.
        del oldest
        with cell.lock:
            if cell.value is None:
                cell.value = make()
                self.made += 1
            return cell.value

    def discard(self, is_stale: Callable[[Key, Value | None], bool]) -> None:
        """Returns once they are dropped, even by another thread, so their memory is free then."""
        with self._discarding:
            with self._lock:
                keys = [key for key, cell in self._cells.items() if is_stale(key, cell.value)]
                stale = [self._cells.pop(key) for key in keys]
            stale.clear()

    def __len__(self) -> int:
        return len(self._cells)
