# This room alone. After a change: systemctl reload classroom-edge
include: site.yaml
room: my-room

cameras:
  - name: front
    # One of `ls /dev/v4l/by-path/*index0`, or csi://0, or rtsp://user:password@host/path
    source: /dev/v4l/by-path/change-me
    view: pupils

#mqtt:
#  username: my-school/my-room

#timetable:
#  lessons:
#    - {days: [mon, wed], start: 8:30, end: 9:15, teacher: t1, group: 7b}
