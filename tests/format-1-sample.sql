-- A scripted lesson as format 1 stores it. Never regenerate it: later versions must open it as it is.
BEGIN TRANSACTION;
CREATE TABLE lessons (
    seq INTEGER PRIMARY KEY,
    period TEXT NOT NULL,  -- JSON: the lesson message's header so far
    tags TEXT NOT NULL,  -- JSON: the timetable's teacher, group and kind
    closed INTEGER NOT NULL DEFAULT 0,
    age_s REAL NOT NULL
);
INSERT INTO "lessons" VALUES(1,'{"site":"north","room":"b204","model":"0123abcd","config":"c4b47dd3","id":"5c9787bf:L1","seq":1,"source":"live","start":"2027-01-04T08:02:00Z","seconds":180,"clock_trusted":true}','{"teacher":"t1","group":null,"kind":null}',1,0.0);
CREATE TABLE outbox (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL,
    payload BLOB NOT NULL,
    start_s INTEGER NOT NULL,
    age_s REAL NOT NULL,
    sent INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "outbox" VALUES(1,'classroom/v1/north/b204/window',X'7B2273697465223A226E6F727468222C22726F6F6D223A2262323034222C226D6F64656C223A223031323361626364222C22636F6E666967223A226334623437646433222C226964223A2235633937383762663A31222C22736571223A312C22736F75726365223A226C697665222C227374617274223A22323032372D30312D30345430383A30323A30305A222C227365636F6E6473223A36302C22636C6F636B5F74727573746564223A747275652C2274797065223A2277696E646F77222C227374617465223A226F62736572766564222C22636F766572616765223A312E302C227061727469616C223A66616C73652C2273616D706C655F72617465223A312E302C2270656F706C65223A31322C22726561645F7368617265223A312E302C22736861726573223A7B226C6F6F6B5F7570223A302E39352C226C6F6F6B5F646F776E223A302E30352C227475726E223A302E30357D2C22657069736F646573223A7B2268616E645F726169736564223A312C227374616E64696E67223A307D7D',1799049720,0.0,1);
INSERT INTO "outbox" VALUES(2,'classroom/v1/north/b204/window',X'7B2273697465223A226E6F727468222C22726F6F6D223A2262323034222C226D6F64656C223A223031323361626364222C22636F6E666967223A226334623437646433222C226964223A2235633937383762663A32222C22736571223A322C22736F75726365223A226C697665222C227374617274223A22323032372D30312D30345430383A30333A30305A222C227365636F6E6473223A36302C22636C6F636B5F74727573746564223A747275652C2274797065223A2277696E646F77222C227374617465223A226F62736572766564222C22636F766572616765223A312E302C227061727469616C223A66616C73652C2273616D706C655F72617465223A312E302C2270656F706C65223A31322C22726561645F7368617265223A312E302C22736861726573223A7B226C6F6F6B5F7570223A302E39352C226C6F6F6B5F646F776E223A302E30352C227475726E223A302E30357D2C22657069736F646573223A7B2268616E645F726169736564223A312C227374616E64696E67223A307D7D',1799049780,0.0,1);
INSERT INTO "outbox" VALUES(3,'classroom/v1/north/b204/window',X'7B2273697465223A226E6F727468222C22726F6F6D223A2262323034222C226D6F64656C223A223031323361626364222C22636F6E666967223A226334623437646433222C226964223A2235633937383762663A33222C22736571223A332C22736F75726365223A226C697665222C227374617274223A22323032372D30312D30345430383A30343A30305A222C227365636F6E6473223A36302C22636C6F636B5F74727573746564223A747275652C2274797065223A2277696E646F77222C227374617465223A226F62736572766564222C22636F766572616765223A302E39382C227061727469616C223A66616C73652C2273616D706C655F72617465223A312E302C2270656F706C65223A31322C22726561645F7368617265223A312E302C22736861726573223A7B226C6F6F6B5F7570223A302E39352C226C6F6F6B5F646F776E223A302E30352C227475726E223A302E30357D2C22657069736F646573223A7B2268616E645F726169736564223A302C227374616E64696E67223A307D7D',1799049840,0.0,1);
INSERT INTO "outbox" VALUES(4,'classroom/v1/north/b204/lesson',X'7B2273697465223A226E6F727468222C22726F6F6D223A2262323034222C226D6F64656C223A223031323361626364222C22636F6E666967223A226334623437646433222C226964223A2235633937383762663A4C31222C22736571223A312C22736F75726365223A226C697665222C227374617274223A22323032372D30312D30345430383A30323A30305A222C227365636F6E6473223A3138302C22636C6F636B5F74727573746564223A747275652C2274797065223A226C6573736F6E222C2277696E646F7773223A332C226F627365727665645F77696E646F7773223A332C2270656F706C65223A31322C22736861726573223A7B226C6F6F6B5F7570223A302E39352C226C6F6F6B5F646F776E223A302E30352C227475726E223A302E30357D2C22657069736F646573223A7B2268616E645F726169736564223A322C227374616E64696E67223A307D2C2270617274696369706174696F6E223A302E312C227465616368696E67223A7B227274223A312E302C226368223A302E302C226C6573736F6E5F74797065223A226C656374757265222C22746561636865725F696E5F76696577223A747275652C22746561636865725F66726F6E745F7368617265223A312E307D2C2273636F726573223A7B22656E676167656D656E74223A302E332C2265787072657373696F6E223A6E756C6C2C22636F6E63656E74726174696F6E223A6E756C6C2C227465616368696E675F7175616C697479223A6E756C6C7D7D',1799049720,0.0,1);
CREATE TABLE seat_counts (
    lesson INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    seat INTEGER NOT NULL,
    behaviour TEXT NOT NULL,
    episodes INTEGER NOT NULL,
    active_s REAL NOT NULL,
    recounts INTEGER NOT NULL,  -- 0 unless seat grades are on
    PRIMARY KEY (lesson, seat, behaviour)
) WITHOUT ROWID;
INSERT INTO "seat_counts" VALUES(1,0,'hand_raised',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,0,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,0,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,0,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,0,'turn',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,1,'hand_raised',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,1,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,1,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,1,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,1,'turn',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,2,'hand_raised',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,2,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,2,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,2,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,2,'turn',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,3,'hand_raised',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,3,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,3,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,3,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,3,'turn',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,4,'hand_raised',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,4,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,4,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,4,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,4,'turn',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,5,'hand_raised',2,10.0,4);
INSERT INTO "seat_counts" VALUES(1,5,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,5,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,5,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,5,'turn',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,6,'hand_raised',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,6,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,6,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,6,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,6,'turn',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,7,'hand_raised',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,7,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,7,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,7,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,7,'turn',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,8,'hand_raised',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,8,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,8,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,8,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,8,'turn',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,9,'hand_raised',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,9,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,9,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,9,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,9,'turn',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,10,'hand_raised',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,10,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,10,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,10,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,10,'turn',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,11,'hand_raised',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,11,'look_down',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,11,'look_up',1,179.0,45);
INSERT INTO "seat_counts" VALUES(1,11,'standing',0,0.0,0);
INSERT INTO "seat_counts" VALUES(1,11,'turn',0,0.0,0);
CREATE TABLE seat_engagement (
    window INTEGER PRIMARY KEY REFERENCES windows ON DELETE CASCADE,
    seats TEXT NOT NULL  -- JSON rows by seat: seconds read, and those weighted by engagement
);
INSERT INTO "seat_engagement" VALUES(1,'[[60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 21.5], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0]]');
INSERT INTO "seat_engagement" VALUES(2,'[[60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 21.5], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0], [60.0, 18.0]]');
INSERT INTO "seat_engagement" VALUES(3,'[[59.0, 17.7], [59.0, 17.7], [59.0, 17.7], [59.0, 17.7], [59.0, 17.7], [59.0, 17.7], [59.0, 17.7], [59.0, 17.7], [59.0, 17.7], [59.0, 17.7], [59.0, 17.7], [59.0, 17.7]]');
CREATE TABLE seat_maps (
    camera TEXT PRIMARY KEY,
    width_px INTEGER NOT NULL,
    height_px INTEGER NOT NULL,
    seats TEXT NOT NULL,  -- JSON rows: a resting head's x, y and size in pixels, and seconds sat in
    age_s REAL NOT NULL
);
INSERT INTO "seat_maps" VALUES('front',1920,1080,'[[294.39, 729.82, 87.83, 179.0], [738.72, 730.59, 88.05, 179.0], [1181.68, 730.44, 88.47, 179.0], [1625.76, 730.59, 88.36, 179.0], [454.39, 532.28, 67.38, 179.0], [791.46, 532.19, 67.0, 179.0], [1128.52, 532.36, 67.18, 179.0], [1465.73, 532.4, 66.63, 179.0], [552.36, 411.42, 54.22, 179.0], [824.19, 411.23, 53.76, 179.0], [1095.98, 410.87, 54.27, 179.0], [1367.84, 410.95, 54.3, 179.0]]',0.0);
CREATE TABLE seats (
    lesson INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    seat INTEGER NOT NULL,
    label TEXT NOT NULL,
    seated_s REAL NOT NULL,
    read_s REAL NOT NULL,
    PRIMARY KEY (lesson, seat)
) WITHOUT ROWID;
INSERT INTO "seats" VALUES(1,0,'R1C1',179.0,179.0);
INSERT INTO "seats" VALUES(1,1,'R1C2',179.0,179.0);
INSERT INTO "seats" VALUES(1,2,'R1C3',179.0,179.0);
INSERT INTO "seats" VALUES(1,3,'R1C4',179.0,179.0);
INSERT INTO "seats" VALUES(1,4,'R2C1',179.0,179.0);
INSERT INTO "seats" VALUES(1,5,'R2C2',179.0,179.0);
INSERT INTO "seats" VALUES(1,6,'R2C3',179.0,179.0);
INSERT INTO "seats" VALUES(1,7,'R2C4',179.0,179.0);
INSERT INTO "seats" VALUES(1,8,'R3C1',179.0,179.0);
INSERT INTO "seats" VALUES(1,9,'R3C2',179.0,179.0);
INSERT INTO "seats" VALUES(1,10,'R3C3',179.0,179.0);
INSERT INTO "seats" VALUES(1,11,'R3C4',179.0,179.0);
CREATE TABLE set_aside (name TEXT PRIMARY KEY, why TEXT NOT NULL, age_s REAL NOT NULL DEFAULT 0);
CREATE TABLE stream (
    id TEXT NOT NULL,
    owner TEXT,  -- the hardware, site and room
    next_window INTEGER NOT NULL DEFAULT 1,
    next_lesson INTEGER NOT NULL DEFAULT 1,
    recorded_until_s INTEGER NOT NULL DEFAULT 0,
    age_s REAL NOT NULL DEFAULT 0,
    trusted_wall_less_age_s REAL
);
INSERT INTO "stream" VALUES('5c9787bf',NULL,4,2,0,320.0,1799049600.0);
CREATE TABLE windows (
    seq INTEGER PRIMARY KEY,
    lesson INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    summary TEXT NOT NULL,  -- JSON: all the data, unrounded
    released TEXT  -- JSON: what passed the privacy gate
);
INSERT INTO "windows" VALUES(1,1,'{"start":"2027-01-04T08:02:00Z","seconds":60,"state":"observed","coverage":1.0,"fault":null,"people":12,"read_s":720.0,"shares":{"look_up":1.0,"look_down":0.0,"turn":0.0},"episodes":{"hand_raised":1,"standing":0},"measured":{"activities_s":{"raising_hand":5.0,"listening":715.0},"interval_s":30,"intervals":{"0":[30.0,0.0],"1":[30.0,0.0]},"teacher_s":{"silent":60.0},"zones_s":{"front":60.0},"faces":{"seconds":60.0,"expressions_s":{"happiness":720.0},"lowest_mood":12.0,"highest_mood":12.0,"head_up_s":60.0,"head_up_mood_s":720.0}},"actions_s":{"pupils":{"clapping":[0.0,720.0],"eating":[0.0,720.0],"hand_raise":[3.0,720.0],"reading":[0.0,720.0],"sleeping":[0.0,720.0],"standing":[0.0,720.0],"talking":[0.0,720.0],"writing":[0.0,720.0]},"teacher":{"explaining":[0.0,60.0],"holding_phone":[0.0,60.0],"sitting_on_chair":[0.0,60.0],"walking":[0.0,60.0],"writing_on_board":[0.0,60.0]}}}','{"people":12,"read_share":1.0,"states_s":[720.0,0.0,0.0],"episodes":{"hand_raised":1,"standing":0},"seats_read":[0,1,2,3,4,5,6,7,8,9,10,11],"seats_with_hand":[5],"measured":{"activities_s":{"raising_hand":5.0,"listening":715.0},"interval_s":30,"intervals":{"0":[30.0,0.0],"1":[30.0,0.0]},"teacher_s":{"silent":60.0},"zones_s":{"front":60.0},"faces":{"seconds":60.0,"expressions_s":{"happiness":720.0},"lowest_mood":12.0,"highest_mood":12.0,"head_up_s":60.0,"head_up_mood_s":720.0}}}');
INSERT INTO "windows" VALUES(2,1,'{"start":"2027-01-04T08:03:00Z","seconds":60,"state":"observed","coverage":1.0,"fault":null,"people":12,"read_s":720.0,"shares":{"look_up":1.0,"look_down":0.0,"turn":0.0},"episodes":{"hand_raised":1,"standing":0},"measured":{"activities_s":{"raising_hand":5.0,"listening":715.0},"interval_s":30,"intervals":{"2":[30.0,0.0],"3":[30.0,0.0]},"teacher_s":{"silent":60.0},"zones_s":{"front":60.0},"faces":{"seconds":60.0,"expressions_s":{"happiness":720.0},"lowest_mood":12.0,"highest_mood":12.0,"head_up_s":60.0,"head_up_mood_s":720.0}},"actions_s":{"pupils":{"clapping":[0.0,720.0],"eating":[0.0,720.0],"hand_raise":[6.0,720.0],"reading":[0.0,720.0],"sleeping":[0.0,720.0],"standing":[0.0,720.0],"talking":[0.0,720.0],"writing":[0.0,720.0]},"teacher":{"explaining":[0.0,60.0],"holding_phone":[0.0,60.0],"sitting_on_chair":[0.0,60.0],"walking":[3.0,60.0],"writing_on_board":[0.0,60.0]}}}','{"people":12,"read_share":1.0,"states_s":[720.0,0.0,0.0],"episodes":{"hand_raised":1,"standing":0},"seats_read":[0,1,2,3,4,5,6,7,8,9,10,11],"seats_with_hand":[5],"measured":{"activities_s":{"raising_hand":5.0,"listening":715.0},"interval_s":30,"intervals":{"2":[30.0,0.0],"3":[30.0,0.0]},"teacher_s":{"silent":60.0},"zones_s":{"front":60.0},"faces":{"seconds":60.0,"expressions_s":{"happiness":720.0},"lowest_mood":12.0,"highest_mood":12.0,"head_up_s":60.0,"head_up_mood_s":720.0}}}');
INSERT INTO "windows" VALUES(3,1,'{"start":"2027-01-04T08:04:00Z","seconds":60,"state":"observed","coverage":0.9833333333333333,"fault":null,"people":12,"read_s":708.0,"shares":{"look_up":1.0,"look_down":0.0,"turn":0.0},"episodes":{"hand_raised":0,"standing":0},"measured":{"activities_s":{"listening":708.0},"interval_s":30,"intervals":{"4":[30.0,0.0],"5":[29.0,0.0]},"teacher_s":{"silent":59.0},"zones_s":{"front":59.0},"faces":{"seconds":59.0,"expressions_s":{"happiness":708.0},"lowest_mood":12.0,"highest_mood":12.0,"head_up_s":59.0,"head_up_mood_s":708.0}},"actions_s":{"pupils":{"clapping":[0.0,684.0],"eating":[0.0,684.0],"hand_raise":[0.0,684.0],"reading":[0.0,684.0],"sleeping":[0.0,684.0],"standing":[0.0,684.0],"talking":[0.0,684.0],"writing":[0.0,684.0]},"teacher":{"explaining":[0.0,57.0],"holding_phone":[0.0,57.0],"sitting_on_chair":[0.0,57.0],"walking":[3.0,57.0],"writing_on_board":[0.0,57.0]}}}','{"people":12,"read_share":1.0,"states_s":[708.0,0.0,0.0],"episodes":{"hand_raised":0,"standing":0},"seats_read":[0,1,2,3,4,5,6,7,8,9,10,11],"seats_with_hand":[],"measured":{"activities_s":{"listening":708.0},"interval_s":30,"intervals":{"4":[30.0,0.0],"5":[29.0,0.0]},"teacher_s":{"silent":59.0},"zones_s":{"front":59.0},"faces":{"seconds":59.0,"expressions_s":{"happiness":708.0},"lowest_mood":12.0,"highest_mood":12.0,"head_up_s":59.0,"head_up_mood_s":708.0}}}');
CREATE INDEX windows_by_lesson ON windows (lesson);
CREATE INDEX outbox_unsent ON outbox (row) WHERE NOT sent;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('outbox',4);
COMMIT;
PRAGMA user_version = 1;
