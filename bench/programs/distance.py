def edit_distance(a: str, b: str) -> int:
    above = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        current = [i]
        for j, y in enumerate(b, 1):
            current.append(min(above[j] + 1, current[-1] + 1, above[j - 1] + (x != y)))
        above = current
    return above[-1]


print(edit_distance("kitten" * 200, "sitting" * 200))
