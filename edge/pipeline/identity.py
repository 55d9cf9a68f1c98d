"""What tells this box from a clone of its disk."""

import hashlib
from pathlib import Path

from edge.config.types import Config

_SERIAL = Path("/proc/device-tree/serial-number")
_NETWORK = Path("/sys/class/net")


def _hardware() -> bytes:
    """A Jetson's serial number, or else a built-in network card's address. A clone shares machine-id."""
    if _SERIAL.exists():
        return _SERIAL.read_bytes()
    cards = (device.parent for device in _NETWORK.glob("*/device") if "usb" not in str(device.resolve()))
    permanent = (card for card in cards if (card / "addr_assign_type").read_text().strip() == "0")
    return min(((card / "address").read_bytes() for card in permanent), default=b"")


def owner_of(config: Config) -> str:
    return f"{hashlib.sha256(_hardware()).hexdigest()[:16]}/{config.site}/{config.room}"
