# A cell for `gluepath serve`, with a simulated scanner, to try a PLC or robot program against. It describes no real
# robot: every number is a placeholder. docs/cell-file.md lists all the keys.
format: 1

service:
  scanner: sim://?seed=3&soles=3   # a real cell names its own, such as gocator://192.168.1.10
  http: 8750                       # a bare port listens on loopback only
  modbus: 5020
  line: 8751
  # To let other machines in, give the addresses as HOST:PORT and list the clients:
  # allowed_clients: [192.168.1.20, 192.168.1.21]
  work_window_mm: 1500             # after this much belt, a sole has passed the robot

scanner:
  mm_per_tick: 0.01

recipe: default       # number 1 for a PLC or robot
recipes:              # numbers 2, 3, ...
  rim-and-fill: recipes/rim-and-fill.yaml

calibration: same-as-scanner
csv_angles: ur        # how the poses' rotations are written

handover:
  kind: indexed
  distance_mm: 0

work_box:
  x_mm: [-500, 500]
  y_mm: [-200, 1200]
  z_mm: [-150, 950]
