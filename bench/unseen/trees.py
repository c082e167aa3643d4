class Node:
    def __init__(self, key: int) -> None:
        self.key = key
        self.left: Node | None = None
        self.right: Node | None = None

    def height(self) -> int:
        return 1 + max((child.height() for child in (self.left, self.right) if child), default=0)


def insert(node: Node | None, key: int) -> Node:
    if node is None:
        return Node(key)
    if key < node.key:
        node.left = insert(node.left, key)
    else:
        node.right = insert(node.right, key)
    return node


root = Node(50_000)
for i in range(60_000):
    insert(root, i * 7919 % 100_003)
print(root.height())
