"""Whether the wall clock can be believed."""

import ctypes
import time

_TIME_ERROR = 5  # adjtimex: no time service has set the clock
_TIMEX_BYTES = 512
_EARLIEST_S = 1_798_761_600  # 2027, when this was written
_LIBC = ctypes.CDLL(None)


def trusted_wall_s() -> float | None:
    """The time, if the kernel says that a time service keeps it. Both chrony and timesyncd tell it."""
    synchronised = 0 <= _LIBC.adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES)) < _TIME_ERROR
    now_s = time.time()
    return now_s if synchronised and now_s > _EARLIEST_S else None
