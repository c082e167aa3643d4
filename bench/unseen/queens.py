def count(size: int, row: int, columns: set[int], rising: set[int], falling: set[int]) -> int:
    if row == size:
        return 1
    return sum(
        count(size, row + 1, columns | {c}, rising | {row + c}, falling | {row - c})
        for c in range(size)
        if c not in columns and row + c not in rising and row - c not in falling
    )


print(count(11, 0, set(), set(), set()))
