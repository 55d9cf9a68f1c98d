"""Finished lessons' pages, and the secret links that open them."""

import hashlib
import secrets
from collections.abc import Container
from pathlib import Path

_TOKEN_BYTES = 24


def replace_private(path: Path, text: str) -> None:
    """A reader sees the old file or the new, and never half of one."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    part = path.with_suffix(".part")
    part.touch(0o600)
    part.write_text(text, encoding="utf-8")
    part.replace(path)


def page_path(state_dir: Path, stream: str, lesson: int) -> Path:
    """Lesson numbers start again with a fresh stream, whose teachers must not get the old one's pages."""
    return state_dir / "pages" / f"{stream}-{lesson}.html"


def drop_pages(state_dir: Path, kept: Container[Path]) -> None:
    for path in state_dir.glob("pages/*-*.*"):
        if path not in kept:
            path.unlink()


def _link_path(state_dir: Path, owner: str, token: str) -> Path:
    """Only a hash is kept. The owner is in it, so a cloned disk's links open nothing on its new box."""
    return (
        state_dir
        / "links"
        / f"{hashlib.sha256(f'{owner} {token}'.encode(errors='replace')).hexdigest()}.link"
    )


def linked_teachers(state_dir: Path) -> dict[Path, str]:
    return {path: path.read_text("utf-8") for path in state_dir.glob("links/*.link")}


def revoke_link(state_dir: Path, teacher: str) -> bool:
    links = [path for path, name in linked_teachers(state_dir).items() if name == teacher]
    for path in links:
        path.unlink()
    return bool(links)


def new_link(state_dir: Path, owner: str, teacher: str) -> str:
    """Returns the secret. An empty name stands for the lessons that name no teacher."""
    revoke_link(state_dir, teacher)
    token = secrets.token_urlsafe(_TOKEN_BYTES)
    replace_private(_link_path(state_dir, owner, token), teacher)
    return token


def teacher_of(state_dir: Path, owner: str, token: str) -> str | None:
    try:
        return _link_path(state_dir, owner, token).read_text("utf-8")
    except FileNotFoundError:
        return None
