"""Find gimbal lock and flips, change rotation modes, and repair flips."""

from .convert import ConvertReport, convert_rotations
from .repair import RepairReport, repair_flips
from .scan import ScanReport, scan_rotations

__all__ = [
    "ConvertReport",
    "RepairReport",
    "ScanReport",
    "convert_rotations",
    "repair_flips",
    "scan_rotations",
]
