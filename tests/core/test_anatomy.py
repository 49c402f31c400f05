import numpy as np
import pytest

from posewright.core.anatomy import Anatomy, words

LEG = [(0.1, 0, 0.95), (0.1, 0, 0.5), (0.1, 0, 0.08), (0.1, -0.14, 0.02), (0.1, -0.2, 0.02)]
ARM = [(0.2, 0, 1.4), (0.3, 0, 1.15), (0.35, 0, 0.9), (0.35, 0, 0.8)]


def skeleton(*chains, scale=1.0):
    """Each chain is a parent, names and joints. One with {} in its names is mirrored."""
    names, parents, heads, tails = [], [], [], []
    for parent, bones, joints in chains:
        for side, x in [("L", 1), ("R", -1)] if "{}" in bones[0] else [("", 1)]:
            above = names.index(parent.format(side)) if parent else -1
            for bone, head, tail in zip(bones, joints, joints[1:], strict=False):
                names.append(bone.format(side))
                parents.append(above)
                heads.append(np.multiply(head, (x, 1, 1)))
                tails.append(np.multiply(tail, (x, 1, 1)))
                above = len(names) - 1
    return Anatomy(names, parents, np.array(heads) * scale, np.array(tails) * scale)


def biped(leg, joints=LEG, *more, scale=1.0):
    spine = (None, ["a", "b", "c"], [(0, 0, 1), (0, 0, 1.2), (0, 0, 1.5), (0, 0, 1.75)])
    return skeleton(
        spine, ("a", leg, joints), ("b", ["d{}", "e{}", "f{}"], ARM), *more, scale=scale
    )


def described(anatomy, limbs):
    return [
        [anatomy.names[bone] for bone in (limb.upper, limb.lower, limb.end) if bone is not None]
        for limb in limbs
    ]


def standing(anatomy):
    return described(
        anatomy, anatomy.standing_limbs(anatomy.heads[None, :, 2], anatomy.tails[None, :, 2])
    )


def test_words_are_split_at_case_digits_and_punctuation():
    assert words("mixamorig:LeftToeBase_01.IK") == {"mixamorig", "left", "toe", "base", "ik"}


@pytest.mark.parametrize("scale", [0.01, 1, 100])
@pytest.mark.parametrize(
    "leg",
    [
        ["thigh.{}", "shin.{}", "foot.{}", "toe.{}"],
        ["rig:{}UpLeg", "rig:{}Leg", "rig:{}Foot", "rig:{}FootThumb1"],
        ["{}Hip", "{}Knee", "{}Ankle", "{}Toe"],
        ["Bip01 {} Thigh", "Bip01 {} Calf", "Bip01 {} Foot", "Bip01 {} Toe0"],
        ["thigh_{}", "calf_{}"],
    ],
)
def test_legs_are_found_by_name(leg, scale):
    anatomy = biped(leg, scale=scale)
    expected = [[name.format(side) for name in leg[:3]] for side in "LR"]
    assert described(anatomy, anatomy.named_limbs()) == expected


def test_twist_bones_are_not_knees():
    leg = ["thigh.{}", "thigh.{}.001", "shin.{}", "shin_twist.{}", "foot.{}"]
    anatomy = biped(leg, [LEG[0], (0.1, 0, 0.7), LEG[1], (0.1, 0, 0.3), *LEG[2:]])
    assert described(anatomy, anatomy.named_limbs())[0] == ["thigh.L", "shin.L", "foot.L"]


def test_a_foot_need_not_hang_from_its_leg():
    anatomy = biped(["UpperLeg.{}", "LowerLeg.{}"], LEG, (None, ["Foot.{}"], LEG[2:]))
    assert described(anatomy, anatomy.named_limbs())[1] == ["UpperLeg.R", "LowerLeg.R", "Foot.R"]


def test_unnamed_legs_are_found_by_shape_and_a_dragging_tail_is_not():
    tail = ("a", ["t", "u", "v"], [(0, 0.1, 0.9), (0, 0.3, 0.3), (0, 0.6, 0), (0, 0.9, 0)])
    anatomy = biped(["g{}", "h{}", "i{}", "j{}"], LEG, tail)
    assert not anatomy.named_limbs()
    assert standing(anatomy) == [["gL", "hL", "iL"], ["gR", "hR", "iR"]]


def test_a_quadruped_stands_on_four():
    spine = (None, ["a", "b", "c"], [(0, 0, 1), (0, -0.6, 1), (0, -1.2, 1), (0, -1.6, 1.3)])
    hind = ("a", ["g{}", "h{}", "i{}", "j{}"], LEG)
    fore = ("c", ["d{}", "e{}", "f{}"], np.add(LEG, (0, -1.2, 0)))
    assert [end for *_, end in standing(skeleton(spine, hind, fore))] == ["iL", "iR", "fL", "fR"]
