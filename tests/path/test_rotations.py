import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from gluepath.path import rotations

# The seam, gimbal lock and no turn at all, then anything.
AWKWARD = [[180, 0, 0], [-180, 0, 180], [179.999, 0, 30], [20, 90, 50], [20, -90, 50], [0, 0, 0]]
TURNS = Rotation.concatenate([Rotation.from_euler("xyz", AWKWARD, degrees=True), Rotation.random(300, 0)])


def test_every_form_agrees_with_scipy():
    matrices = TURNS.as_matrix()
    for decoded in (
        Rotation.from_euler("xyz", rotations.to_angles(matrices), degrees=True).as_matrix(),
        Rotation.from_euler("xyz", rotations.to_running_angles(matrices), degrees=True).as_matrix(),
        Rotation.from_quat(rotations.to_quaternions(matrices), scalar_first=True).as_matrix(),
        Rotation.from_rotvec(rotations.to_vectors(matrices)).as_matrix(),
        rotations.from_angles(rotations.to_angles(matrices)),
        rotations.from_vectors(TURNS.as_rotvec()),
    ):
        np.testing.assert_allclose(decoded, matrices, atol=1e-9)


def test_between_turns_the_shortest_way():
    turns, places = TURNS[6:], np.linspace(0, 299, 1000)
    expected = Slerp(np.arange(300), turns)(places).as_matrix()
    np.testing.assert_allclose(rotations.between(turns.as_matrix(), places), expected, atol=1e-9)
