"""Lets a web framework return a value as JSON: `dict(value)` and pydantic both get `to_dict`."""

from collections.abc import Iterable
from typing import Any


def as_is(value: Any) -> Any:
    """This codec keeps Python's own values."""
    return value


class Serializable:
    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> Any:
        from pydantic_core import core_schema

        as_dict = core_schema.plain_serializer_function_ser_schema(
            lambda value: value.to_dict(), return_schema=core_schema.dict_schema()
        )
        return core_schema.is_instance_schema(cls, serialization=as_dict)

    @property
    def __pydantic_serializer__(self) -> Any:
        """Pydantic asks for this where no annotation names the class, as inside a dict."""
        from pydantic_core import SchemaSerializer

        return SchemaSerializer(self.__get_pydantic_core_schema__(type(self), None))


class Jsonable(Serializable):
    """FastAPI calls `dict` on what a route returns without an annotation."""

    __slots__ = ()

    def keys(self) -> Iterable[str]:
        return self.to_dict().keys()

    def __getitem__(self, key: str) -> Any:
        if not isinstance(key, str):
            raise TypeError(f"a {type(self).__name__} is not a sequence")
        return self.to_dict()[key]
