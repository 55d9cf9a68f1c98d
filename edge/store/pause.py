"""The pause, as a file, so that it outlasts a restart and needs no database writer."""

from pathlib import Path

FILE_NAME = "pause"


def pause(state_dir: Path, until_s: float) -> None:
    """`until_s` is a wall time, or infinity."""
    part = state_dir / f"{FILE_NAME}.part"
    part.write_text(str(until_s))
    part.chmod(0o644)  # the daemon must be able to read one that root wrote
    part.replace(state_dir / FILE_NAME)


def resume(state_dir: Path) -> None:
    (state_dir / FILE_NAME).unlink(missing_ok=True)


def paused_until_s(state_dir: Path, trusted_now_s: float | None) -> float | None:
    """None when not paused. A pause holds while the clock is in doubt, and when its file cannot be read."""
    try:
        until_s = float((state_dir / FILE_NAME).read_text())
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        return float("inf")
    return until_s if trusted_now_s is None or trusted_now_s < until_s else None
