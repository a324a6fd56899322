"""The one error that users are meant to read."""


class InputError(ValueError):
    """A file or setting cannot be used. The message names it, the cause and the fix.

    Where that fix is a flag or a command, `on_page` is the message for the dashboard.
    """

    def __init__(self, message: str, on_page: str = "") -> None:
        super().__init__(message)
        self.on_page = on_page or message
