# A cup sole with a high wall: two loops on the wall, then a spiral on the bed. The values are placeholders.
format: 1
passes:
  - name: upper-wall
    kind: wall
    depth_mm: 3         # straight down from the bond line
    max_tilt_deg: 55
    tolerance_mm: 0.3

  - name: lower-wall
    kind: wall
    depth_mm: 10        # where the wall is lower than this, the loop follows its foot
    start_percent: 50   # so that the two seams do not meet
    standoff_mm: 22
    tolerance_mm: 0.3

  - name: bed
    kind: spiral
    inset_mm: 12
    band_mm: 12
    standoff_mm: 25
    max_tilt_deg: 20
    tolerance_mm: 0.8
