from dataclasses import dataclass


@dataclass
class Vector:
    x: int
    y: int

    def __add__(self, other: "Vector") -> "Vector":
        return Vector((self.x + other.x) % 1009, (self.y + other.y) % 1013)


position = Vector(0, 0)
for i in range(500_000):
    position += Vector(i, 1)
print(position)
