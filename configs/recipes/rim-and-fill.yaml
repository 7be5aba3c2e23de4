# A loop on the wall, then the bed. The values are placeholders: set them for your cement and your gun.
format: 1
passes:
  - name: rim
    kind: loop
    inset_mm: 4         # from the bond line, in a straight line
    band_mm: 8          # the width that the spray covers
    standoff_mm: 15
    max_tilt_deg: 45
    speed_mm_s: 200     # of the spray spot
    direction: ccw      # seen from above
    start_percent: 0    # the back of the heel; 50 is near the toe
    points: 44

  - name: bed
    kind: zigzag        # or spiral
    inset_mm: 8         # the fill covers what lies inside this line
    band_mm: 14         # also the distance between lanes
    bridge_mm: 25       # narrower pockets are passed over
    standoff_mm: 25
    max_tilt_deg: 20
    max_turn_deg_mm: 0.7  # gentle enough for a wrist capped at 200 degrees a second
    speed_mm_s: 250
    tolerance_mm: 0.8   # in place of points: the largest chord error
