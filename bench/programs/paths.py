import heapq


def cheapest(size: int) -> int:
    done = set()
    frontier = [(0, 0, 0)]
    while True:
        cost, x, y = heapq.heappop(frontier)
        if (x, y) == (size - 1, size - 1):
            return cost
        if (x, y) not in done:
            done.add((x, y))
            for u, v in ((x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)):
                if 0 <= u < size and 0 <= v < size and (u, v) not in done:
                    heapq.heappush(frontier, (cost + (u * 7 + v * 13) % 9 + 1, u, v))


print(cheapest(330))
