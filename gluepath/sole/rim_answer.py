"""Where each quantity sits in the rim network's answer for a station."""

from gluepath.sole.shape import WALL_INSETS_MM

OUTWARD = 0  # mm from the station to the bond line
RISE = 1  # mm from the strip's datum up to the bond line
DIPS = slice(2, 1 + len(WALL_INSETS_MM))  # radians below level, from the bond point to the wall at each inset but 0
LINE_DOUBT = DIPS.stop  # log of the expected error of OUTWARD, in mm
GLUE_DOUBT = DIPS.stop + 1  # the same for the glue line
SIZE = DIPS.stop + 2
