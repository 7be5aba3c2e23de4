# A cell to try things on. It can export every brand, but it describes no real robot: every number is a placeholder.
# docs/cell-file.md lists all the keys.
format: 1

scanner:
  mm_per_tick: 0.01   # belt travel for one encoder count
  belt_speed_mm_s: 200   # only for a scanner that sends no count
  travel_sign: 1      # y grows with the count
  mirror_x: false

recipe: default       # used unless --recipe names another
recipes:              # names for --recipe; the files are relative to this one
  rim-and-fill: recipes/rim-and-fill.yaml
  cup-wall: recipes/cup-wall.yaml
  flat-sole: recipes/flat-sole.yaml

# The robot's user frame is taken to be the scanner's. A real cell names the file that `gluepath calibrate` wrote.
calibration: same-as-scanner

handover:
  kind: indexed       # the belt carries the sole a known distance, then stops
  distance_mm: 0      # along the scan's y axis

work_box:             # where the nozzle may go, in the robot's frame
  x_mm: [-500, 500]
  y_mm: [-200, 1200]
  z_mm: [-150, 950]

nozzle:               # a cone that widens backward from the tip
  tip_radius_mm: 2
  half_angle_deg: 15
  length_mm: 60
  clearance_mm: 1

robot:
  start_joints_deg: [0, -90, 90, 0, 45, 0]   # above the belt, nozzle down, as your pendant shows it
  travel_speed_mm_s: 250
  max_turn_deg_s: 200   # the spot slows where the wrist would turn faster
  approach_mm: 30       # travel height above the top of the sole
  lead_in_mm: 10
  overlap_mm: 5
  blend_mm: 2
  valve_lead_ms: 20

  # A real cell keeps the one section for its brand.
  kuka:
    tool: 1
    base: 1
    gun_output: 1
  abb:
    tool: tGun
    work_object: wSole
    gun_output: doGlue
  fanuc:
    tool: 1
    frame: 1
    gun_output: 1
    config: N U T, 0, 0, 0
  ur:
    tcp_mm: [0, 0, 150]
    tcp_rad: [0, 0, 0]
    gun_output: 0
  yaskawa:
    tool: 0
    frame: 1
    gun_output: 1
    config: [0, 0, 0, 0, 0, 0, 0, 0]
    start_job: HOME
