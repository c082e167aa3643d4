def escapes(cx: float, cy: float) -> int:
    x = y = 0.0
    for step in range(60):
        x, y = x * x - y * y + cx, 2 * x * y + cy
        if x * x + y * y > 4:
            return step
    return 60


print(sum(escapes(i / 120 - 2, j / 120 - 1) for i in range(360) for j in range(240)))
