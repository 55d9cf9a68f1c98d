# What all rooms of one site share. Copy this file to every box. docs/config.md lists every setting.
site: my-school

# Without this section, messages go to the journal and nowhere else.
#mqtt:
#  host: broker.school.example
#  ca_file: ca.pem
#  password_file: mqtt.password

# With a timetable, the cameras are closed outside lessons. Each room lists its own in room.yaml.
#timetable:
#  zone: Europe/Berlin
#  closed:
#    - {from: 2027-02-15, to: 2027-02-19}
