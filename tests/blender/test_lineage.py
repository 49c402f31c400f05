from posewright.scene.lineage import Lineage
from tests.blender import rigs


def test_a_marker_beside_the_hand_does_not_end_the_arm():
    rig = rigs.armature(
        [
            ("arm", (0, 0, 0), (1, 0, 0), None),
            ("forearm", (1, 0, 0), (2, 0, 0), "arm"),
            ("hand", (2, 0, 0), (2.3, 0, 0), "forearm"),
            ("marker", (1, 2, 0), (1, 2, 0.01), "forearm"),
        ]
    )
    assert Lineage(rig).limb("hand") == ["hand", "forearm", "arm"]
