"""A number typed during a modal operator, by the conventions of Blender's own."""

from typing import Any

PRECISION = 0.1
"""How much of the pointer's movement counts while Shift is held."""

_DIGITS = ("ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")
_CHARACTERS = {
    key: str(digit) for digit, word in enumerate(_DIGITS) for key in (word, f"NUMPAD_{digit}")
} | dict.fromkeys(("PERIOD", "NUMPAD_PERIOD", "COMMA"), ".")


class TypedNumber:
    """True once a digit is typed. Minus changes the sign at any time."""

    def __init__(self) -> None:
        self._digits = ""
        self._sign = ""

    def press(self, event: Any) -> bool:
        """Take a key press in. Returns whether it was part of the number."""
        if character := _CHARACTERS.get(event.type):
            if character != "." or "." not in self._digits:
                self._digits += character
        elif event.type in {"MINUS", "NUMPAD_MINUS"}:
            self._sign = "" if self._sign else "-"
        elif event.type == "BACK_SPACE":
            self._digits = self._digits[:-1]
        else:
            return False
        return True

    def __bool__(self) -> bool:
        return bool(self._digits)

    def __float__(self) -> float:
        return float(f"{self._sign}0{self._digits}")

    def __str__(self) -> str:
        return f"[{self._sign}{self._digits}|]"
