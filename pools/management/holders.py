"""A holder as commands take one."""

from rest_framework.exceptions import ValidationError

from pools.api.fields import HolderKey
from pools.errors import Refused

HOLDER_HELP = "tg:<user id>, or your own key for a user"


def read_key(text: str) -> str:
    try:
        key: str = HolderKey().run_validation(text)
    except ValidationError as error:
        raise Refused(f"holder: {' '.join(map(str, error.detail))}") from None
    return key
