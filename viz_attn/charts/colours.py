"""One scale for weights and one for signed values.

Both fade to transparent at zero, so they suit light and dark pages alike. Indigo against orange
stays distinct with every common kind of colour blindness.
"""

INDIGO = (91, 88, 240)
ORANGE = (232, 113, 10)
MASKED = "rgba(128,128,140,0.45)"  # the stripes of a masked cell


def colour(value: float) -> str:
    """The CSS colour of a value from -1 to 1. Weights use the upper half."""
    red, green, blue = INDIGO if value >= 0 else ORANGE
    return f"rgba({red},{green},{blue},{abs(value):.3f})"


# (position, colour) stops, as Plotly takes them
SEQUENTIAL = [(0.0, colour(0)), (1.0, colour(1))]
DIVERGING = [(0.0, colour(-1)), (0.5, colour(-1e-9)), (0.5, colour(0)), (1.0, colour(1))]
