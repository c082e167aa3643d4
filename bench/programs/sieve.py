def primes_below(limit: int) -> list[int]:
    composite = [False] * limit
    found = []
    for n in range(2, limit):
        if not composite[n]:
            found.append(n)
            for multiple in range(2 * n, limit, n):
                composite[multiple] = True
    return found


print(len(primes_below(2_000_000)))
