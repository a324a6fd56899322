"""How scores are written."""


def points(value: float | None, signed: bool = False) -> str:
    if value is None:
        return "n/a"
    return f"{100 * value:{'+' if signed else ''}z.1f}".replace("-", "−")
