"""A stand-in for pycuda.driver that is stricter than the real one.

Copies happen only when something synchronises, new memory is poisoned, and every call needs a
context pushed on its own thread. `events` records calls, and a name in `faults` raises.
"""

import threading

import numpy as np

events, faults = [], {}
memory, pinned, pushed, queued = {}, set(), [], []


class Error(Exception):
    pass


def _call(name, needs_context=True):
    assert not needs_context or pushed == [threading.get_ident()], f"{name} without this thread's context"
    if name in faults:
        faults[name] -= 1
        if faults[name] < 0:
            raise Error(f"{name} failed")
    events.append(name)


def init():
    _call("init", needs_context=False)


class Device:
    def __init__(self, number):
        _call("Device", needs_context=False)

    def name(self):
        return "Stand-in Orin"

    def compute_capability(self):
        return 8, 7

    def retain_primary_context(self):
        _call("retain", needs_context=False)
        return Context()


class Context:
    def push(self):
        _call("push", needs_context=False)
        pushed.append(threading.get_ident())

    def pop(self):
        _call("pop")
        pushed.pop()

    def detach(self):
        _call("detach", needs_context=False)

    @staticmethod
    def synchronize():
        while queued:
            queued.pop(0)()


class Stream:
    def __init__(self):
        _call("Stream")
        self.handle = 7

    def synchronize(self):
        _call("synchronize")
        Context.synchronize()


class _Pinned(bytearray):
    def free(self):
        _call("free")
        pinned.remove(id(self))


def pagelocked_empty(size, kind):
    _call("pagelocked_empty")
    block = _Pinned(b"\xff" * size * np.dtype(kind).itemsize)
    pinned.add(id(block))
    return np.ndarray(size, kind, block)


class _Allocation:
    def __init__(self, address):
        self._address = address

    def __int__(self):
        return self._address

    def free(self):
        _call("free")
        del memory[self._address]


def mem_alloc(size):
    _call("mem_alloc")
    address = max(memory, default=0) + 256
    memory[address] = np.full(size, 255, np.uint8)
    return _Allocation(address)


def _bytes_of(array):
    assert array.flags.c_contiguous
    return array.reshape(-1).view(np.uint8)


def memcpy_htod(address, host):
    memory[int(address)][: host.nbytes] = _bytes_of(host)


def memcpy_dtoh(host, address):
    _bytes_of(host)[:] = memory[int(address)][: host.nbytes]


def memcpy_htod_async(address, host, stream):
    _call("copy in")
    queued.append(lambda: memcpy_htod(address, host))


def memcpy_dtoh_async(host, address, stream):
    _call("copy out")
    queued.append(lambda: memcpy_dtoh(host, address))
