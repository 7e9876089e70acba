"""Changing GX where it has no hook for a plugin."""

import functools
from collections.abc import Callable
from typing import Any


def around(owner: type, name: str) -> Callable[[Callable[..., Any]], None]:
    """Call the decorated function in place of a method, with that method as its first argument."""

    def install(function: Callable[..., Any]) -> None:
        method = getattr(owner, name)

        @functools.wraps(method)
        def replacement(*args: Any, **kwargs: Any) -> Any:
            return function(method, *args, **kwargs)

        setattr(owner, name, replacement)

    return install
