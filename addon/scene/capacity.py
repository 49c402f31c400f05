"""The largest inputs that a job takes, set well above real use, so that memory stays bounded."""

from ..errors import PosewrightError

MAX_FRAMES = 500_000
"""An hour at 120 frames a second is 432,000."""
MAX_BONES = 10_000
MAX_BONE_FRAMES = 50_000_000


def check_size(name: str, frames: int, bones: int = 1) -> None:
    """Refuse a job on `name` before anything of that size is allocated."""
    if bones > MAX_BONES:
        raise PosewrightError(
            f"'{name}' has {bones:,} bones, over the limit of {MAX_BONES:,}. Split the armature."
        )
    if frames > MAX_FRAMES:
        raise PosewrightError(
            f"'{name}' spans {frames:,} frames, over the limit of {MAX_FRAMES:,}. "
            "Delete any stray key far from the others, or give a frame range."
        )
    if frames * bones > MAX_BONE_FRAMES:
        raise PosewrightError(
            f"'{name}' has {bones:,} bones over {frames:,} frames, and bones times frames may be "
            f"{MAX_BONE_FRAMES:,} at most. Give a shorter frame range or fewer bones."
        )
