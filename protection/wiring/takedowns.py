"""What `takedowns` does when a lower package calls a hook."""


def connect() -> None:
    pass
