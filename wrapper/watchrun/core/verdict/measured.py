MEASURED: dict[str, tuple[float, int]] = {}
