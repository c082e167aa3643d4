def double(x: int) -> int:
    return 2 * x


class Point:
    def __init__(self, x: int, y: int) -> None:
        self.x = x
        self.y = y

    def norm(self) -> float:
        return maths.hypot(self.x, self.y)


point = Point(3, 4)
version = 2
