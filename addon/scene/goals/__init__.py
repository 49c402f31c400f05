"""Goals stored on a rig: reading, making and adopting them, and solving them."""
