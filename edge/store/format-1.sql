-- Columns named age_s are on the age clock of expiry.py, not the wall clock.
CREATE TABLE stream (
    id TEXT NOT NULL,
    owner TEXT,  -- the hardware, site and room
    next_window INTEGER NOT NULL DEFAULT 1,
    next_lesson INTEGER NOT NULL DEFAULT 1,
    recorded_until_s INTEGER NOT NULL DEFAULT 0,
    age_s REAL NOT NULL DEFAULT 0,
    trusted_wall_less_age_s REAL
);
INSERT INTO stream (id) VALUES (lower(hex(randomblob(4))));

CREATE TABLE set_aside (name TEXT PRIMARY KEY, why TEXT NOT NULL, age_s REAL NOT NULL DEFAULT 0);

CREATE TABLE seat_maps (
    camera TEXT PRIMARY KEY,
    width_px INTEGER NOT NULL,
    height_px INTEGER NOT NULL,
    seats TEXT NOT NULL,  -- JSON rows: a resting head's x, y and size in pixels, and seconds sat in
    age_s REAL NOT NULL
);

CREATE TABLE lessons (
    seq INTEGER PRIMARY KEY,
    period TEXT NOT NULL,  -- JSON: the lesson message's header so far
    tags TEXT NOT NULL,  -- JSON: the timetable's teacher, group and kind
    closed INTEGER NOT NULL DEFAULT 0,
    age_s REAL NOT NULL
);

CREATE TABLE windows (
    seq INTEGER PRIMARY KEY,
    lesson INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    summary TEXT NOT NULL,  -- JSON: all the data, unrounded
    released TEXT  -- JSON: what passed the privacy gate
);
CREATE INDEX windows_by_lesson ON windows (lesson);

CREATE TABLE seats (
    lesson INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    seat INTEGER NOT NULL,
    label TEXT NOT NULL,
    seated_s REAL NOT NULL,
    read_s REAL NOT NULL,
    PRIMARY KEY (lesson, seat)
) WITHOUT ROWID;

CREATE TABLE seat_counts (
    lesson INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    seat INTEGER NOT NULL,
    behaviour TEXT NOT NULL,
    episodes INTEGER NOT NULL,
    active_s REAL NOT NULL,
    recounts INTEGER NOT NULL,  -- 0 unless seat grades are on
    PRIMARY KEY (lesson, seat, behaviour)
) WITHOUT ROWID;

-- Empty unless engagement is on.
CREATE TABLE seat_engagement (
    window INTEGER PRIMARY KEY REFERENCES windows ON DELETE CASCADE,
    seats TEXT NOT NULL  -- JSON rows by seat: seconds read, and those weighted by engagement
);

CREATE TABLE outbox (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL,
    payload BLOB NOT NULL,
    start_s INTEGER NOT NULL,
    age_s REAL NOT NULL,
    sent INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX outbox_unsent ON outbox (row) WHERE NOT sent;
