"""Prints a measured figure beside its limit."""

missed = []


def figure(name, value, unit, at_most=None, aim=None):
    goals = {"at most": at_most, "aim": aim}
    notes = [f"{label} {number:g}" for label, number in goals.items() if number is not None]
    if at_most is not None and value > at_most:
        missed.append(name)
        notes.append("MISSED")
    print(f"  {name:<44}{value:>9.2f} {unit:<10}{', '.join(notes)}".rstrip(), flush=True)
