"""One function for each thing a user does. Each returns a report."""

# ruff: noqa: F403
from ..errors import PosewrightError as PosewrightError
from .blend import *
from .colliders import *
from .drag import *
from .feet import *
from .files import *
from .follow_through import *
from .gimbal import *
from .ik import *
from .limits import *
from .report import Report as Report
