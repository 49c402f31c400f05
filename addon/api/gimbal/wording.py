"""Words that the reports share."""


def mode_label(mode: str) -> str:
    """`XYZ`, `Quaternion`, `Axis Angle`."""
    return mode if len(mode) == 3 else mode.replace("_", " ").title()


def flip_kind(mode: str) -> str:
    return "sign flip" if mode == "QUATERNION" else "Euler flip"


def frames_label(first: float, last: float) -> str:
    """`frame 3`, `frames 3 to 7.5`."""
    start, end = (f"{frame:.1f}".removesuffix(".0") for frame in (first, last))
    if start == end:
        return f"frame {start}"
    return f"frames {start} to {end}"
