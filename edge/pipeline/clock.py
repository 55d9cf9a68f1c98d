"""The daemon's clocks, and whether the wall clock can be believed."""

import ctypes
import time

_TIME_ERROR = 5  # adjtimex: no time service has set the clock
_TIMEX_BYTES = 512
_EARLIEST_S = 1_798_761_600  # 2027, when this was written
_STEP_S = 2.0
_LIBC = ctypes.CDLL(None)


class Clock:
    def __init__(self, assume_right: bool = False) -> None:
        self._assume_right = assume_right
        self._lead_s: float | None = None  # of the wall clock over the monotonic one, when last synchronised

    def steady_s(self) -> float:
        return time.monotonic()

    def wall_s(self) -> float:
        return time.time()

    def synchronised(self) -> bool:
        """The kernel knows, whether chrony or timesyncd keeps the time."""
        return bool(0 <= _LIBC.adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES)) < _TIME_ERROR)

    def trusted_s(self) -> float | None:
        """The wall time, or None. A clock that was right stays trusted through an outage, until it jumps."""
        now_s = self.wall_s()
        lead_s = now_s - self.steady_s()
        if now_s > _EARLIEST_S and (self._assume_right or self.synchronised()):
            self._lead_s = lead_s
        return now_s if self._lead_s is not None and abs(lead_s - self._lead_s) < _STEP_S else None
