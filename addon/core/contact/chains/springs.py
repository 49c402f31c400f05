"""The springs and dampers in the joints. They are implicit, so no stiffness is unstable."""

from ...arrays import Floats
from ...linear import apply, apply_transposed, dot
from ...rotation import quaternion
from .linkage import Linkage, or_one
from .placement import Placement

# In radians a second.
_LIMP_FREQUENCY = 0.2
_TWIST_FREQUENCY = 60.0


class Springs:
    """They pull each joint towards its keyed pose. Arrays are (chains, freedoms, ...)."""

    def __init__(self, linkage: Linkage, frequency: float) -> None:
        self._frequency = frequency
        self._owners = linkage.owns.swapaxes(1, 2)
        self._same_joint = self._owners @ linkage.owns
        self._bending = apply(self._owners, _beam(linkage))
        # However limp a rope is, it does not wind up about its own length.
        carried = apply_transposed(linkage.ancestors, linkage.inertias)
        self._twisting = _TWIST_FREQUENCY**2 * apply(self._owners, carried)
        self._directions = self._owners @ linkage.directions

    def terms(self, placement: Placement, dt: float, damping: float) -> tuple[Floats, Floats]:
        """What a step of `dt` adds to the mass matrix, and the present pull times dt^2."""
        axes = placement.local_axes
        bends = self._owners @ quaternion.to_rotvec(placement.departure)[placement.linkage.joints]
        spring = (self._frequency * dt) ** 2
        damper = 2 * damping * (self._frequency + _LIMP_FREQUENCY) * dt
        twists = dot(axes, self._directions)
        twisting = dt**2 * self._twisting * twists

        matrix = ((spring + damper) * self._bending[..., None] * axes) @ axes.swapaxes(1, 2)
        matrix += twisting[..., None] * twists[:, None, :]
        pull = spring * self._bending * dot(axes, bends) + twisting * dot(bends, self._directions)
        return matrix * self._same_joint, pull


def _beam(linkage: Linkage) -> Floats:
    """The stiffness of each joint of a tapered beam that rings at 1 radian a second."""
    ancestors, arcs, turns = linkage.ancestors, linkage.arcs, linkage.owns.any(axis=2)
    levers = (arcs + linkage.lengths / 2)[:, :, None] - arcs[:, None, :]
    moments = linkage.masses[:, :, None] * levers**2 + linkage.inertias[:, :, None]
    carried_inertia = (ancestors * moments).sum(axis=1)
    shape = turns * apply_transposed(ancestors, linkage.masses) ** 2 / or_one(linkage.lengths)
    # Dunkerley's rule: the squared periods that each joint would have alone add up.
    squared_periods = apply(ancestors, turns * carried_inertia / or_one(shape))
    return shape * squared_periods.max(axis=1, keepdims=True)
