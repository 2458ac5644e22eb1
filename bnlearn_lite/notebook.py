"""How a notebook draws a model. Models lie below the drawing, so the package's top hands it down to them."""

from collections.abc import Callable
from typing import Any

views: list[Callable[[Any], dict[str, str]]] = []  # each gives a model's content, by media type
