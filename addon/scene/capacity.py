"""The largest inputs that a job takes, set well above real use, so that memory stays bounded."""

from ..errors import PosewrightError

MAX_FRAMES = 500_000
"""An hour at 120 frames a second is 432,000."""
MAX_BONES = 10_000
MAX_BONE_FRAMES = 50_000_000


def check_size(name: str, frames: int, bones: int = 1, *, whole: bool = False) -> None:
    """Refuse a job on `name` before anything of that size is allocated.

    `whole` says that a frame range would not help, as in reading or writing a file.
    """
    remedy = "split the clip" if whole else "give a frame range"
    if bones > MAX_BONES:
        raise PosewrightError(
            f"'{name}' has {bones:,} bones, over the limit of {MAX_BONES:,}. Split the armature."
        )
    if frames > MAX_FRAMES:
        raise PosewrightError(
            f"'{name}' spans {frames:,} frames, over the limit of {MAX_FRAMES:,}. "
            f"Delete any stray key far from the others, or {remedy}."
        )
    if frames * bones > MAX_BONE_FRAMES:
        raise PosewrightError(
            f"'{name}' has {bones:,} bones over {frames:,} frames, and bones times frames may be "
            f"{MAX_BONE_FRAMES:,} at most. Use fewer bones, or {remedy}."
        )
