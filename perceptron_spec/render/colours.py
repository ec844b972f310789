"""The colours, after Okabe and Ito's set for colour-blind readers. No meaning is carried by colour alone."""

INK, MUTED, FAINT, PAPER = "#1c2430", "#5b6675", "#b4bcc7", "#ffffff"
PANEL = "#eef1f5"
POSITIVE, NEGATIVE = "#0072b2", "#d55e00"
FIRING = "#fbe884"
WRONG = "#b3170b"

CLASSES = ("#e69f00", "#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#5a4fa2")


def channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def mixed(first: str, second: str, share: float) -> str:
    """The colour that lies `share` of the way from the first to the second."""
    pairs = zip(channels(first), channels(second), strict=True)
    return "#" + bytes(round(one + (other - one) * share) for one, other in pairs).hex()


def class_colour(number: int) -> str:
    """Past the eighth class the colours come round again, darker."""
    lap, index = divmod(number, len(CLASSES))
    return mixed(CLASSES[index], INK, 0.3 * (lap % 3))
