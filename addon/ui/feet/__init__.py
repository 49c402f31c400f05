CLASSES: tuple[type, ...] = ()
