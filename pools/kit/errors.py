class Refused(Exception):
    """A change was not made. The message tells an operator why."""
