SIZE = 48
grid = [[(x * x + y * 7) % 5 == 0 for x in range(SIZE)] for y in range(SIZE)]


def lives(x: int, y: int) -> bool:
    around = -grid[y][x]
    for dy in (-1, 0, 1):
        for dx in (-1, 0, 1):
            around += grid[(y + dy) % SIZE][(x + dx) % SIZE]
    return around == 3 or (around == 2 and grid[y][x])


for _ in range(140):
    grid = [[lives(x, y) for x in range(SIZE)] for y in range(SIZE)]
print(sum(map(sum, grid)))
