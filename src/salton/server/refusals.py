"""Errors as HTTP answers."""

from pydantic_core import to_json
from starlette.responses import Response

from salton.api.wire import error_to_dict
from salton.errors import InputError, LockTimeoutError, SaltonError
from salton.runtime.budget import AnswerTooLargeError, OutOfTimeError


class Refusal(Exception):
    """An error with a status of its own."""

    def __init__(self, status: int, error: SaltonError, **headers: str) -> None:
        self.status, self.error = status, error
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}

    @classmethod
    def of(cls, error: SaltonError) -> "Refusal":
        if isinstance(error, LockTimeoutError):
            return cls(503, error, retry_after="5")
        if isinstance(error, AnswerTooLargeError):
            return cls(413, error)
        if isinstance(error, OutOfTimeError):
            return cls(504, error)
        return cls(400 if isinstance(error, InputError) else 503, error)

    def response(self) -> Response:
        body = to_json(error_to_dict(self.error))
        return Response(body, self.status, self.headers, "application/json")
