# A cell that describes its arm, so that reach, joint limits and configuration are checked too.
# It needs the extra: pip install ".[arm]". The arm is a small six-axis one; take your own from its data sheet.
format: 1

calibration: same-as-scanner
handover:
  kind: fixed           # the sole is glued where it was scanned
csv_angles: kuka

work_box:
  x_mm: [-200, 200]
  y_mm: [0, 600]
  z_mm: [0, 200]

robot:
  start_joints_deg: [0, -90, 90, 0, 90, 0]
  heading_deg: 180      # turns the gun about its nozzle, to suit the hoses and joint 6
  kuka:
    tool: 1
    base: 1
    gun_output: 1

arm:                    # ortho-parallel (OPW) parameters
  a1_mm: 25             # from joint 1 forward to joint 2
  a2_mm: -35            # the forearm's offset from joint 3; negative is upward when the forearm is level
  b_mm: 0               # sideways offset
  c1_mm: 400            # from the floor up to joint 2
  c2_mm: 455            # upper arm
  c3_mm: 420            # forearm
  c4_mm: 80             # from joint 5 to the flange
  offsets_deg: [0, -90, 0, 0, 0, 0]   # the joint values with the arm stretched straight up
  flipped: [true, false, false, true, false, true]
  lowest_deg: [-170, -190, -120, -185, -120, -350]
  highest_deg: [170, 45, 156, 185, 120, 350]
  tool_in_flange: [0, 0, 150, 0, 0, 0]        # x, y, z, a, b, c, as in results
  frame_in_base: [500, -300, 450, 0, 0, 0]    # the frame that programs are written in
