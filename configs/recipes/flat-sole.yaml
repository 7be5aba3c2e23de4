# A flat sole with no rim. The values are placeholders.
format: 1
line: outline           # the outer contour takes the place of the network's bond line
passes:
  - name: edge
    kind: loop
    inset_mm: 5
    band_mm: 8
    max_tilt_deg: 15
    tolerance_mm: 0.3
