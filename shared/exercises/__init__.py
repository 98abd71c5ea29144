"""One module a lesson, holding its exercises. `shared.catalogue` lists and loads them."""

from shared.catalogue import find

__all__ = ["find"]
