"""A dict that cannot be changed, for results."""

from typing import Any, NoReturn


class FrozenDict[K, V](dict[K, V]):
    """Unlike `MappingProxyType`, it can be pickled and given to `json.dumps`."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("Results are read-only. Make a copy with dict(...) to edit one.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type[FrozenDict[K, V]], tuple[dict[K, V]]]:
        return type(self), (dict(self),)
