"""Keeps one page for each finished lesson, and none for a lesson that has expired."""

import sqlite3

from edge.config.types import Config
from edge.report.page import render_page
from edge.store import lessons, pages
from edge.store.database import stream_id
from edge.store.loading import earlier_lessons, load_lesson


def lesson_page(db: sqlite3.Connection, number: int, config: Config) -> str:
    lesson = load_lesson(db, number, config)
    return render_page(lesson, with_seats=False, earlier=earlier_lessons(db, lesson), zone=config.zone)


def update_pages(db: sqlite3.Connection, config: Config) -> None:
    stream = stream_id(db)
    wanted = {
        pages.page_path(config.state_dir, stream, number): number for number in lessons.closed_lessons(db)
    }
    pages.drop_pages(config.state_dir, wanted)
    for path, number in wanted.items():
        if not path.exists():
            pages.replace_private(path, lesson_page(db, number, config))
