"""aiogram's types as a second opinion on the Bot API.

Dibs and the sandbox are written from one reading of that API, and could share a mistake.
"""

import json

from pydantic import BaseModel, TypeAdapter

from tests.support.botapi import methods, types


def check_update(update):
    """Fail unless this is an Update that Telegram could send."""
    parsed = types.Update.model_validate(update)
    _compare(parsed, update, "update")
    assert len(update) == 2, f"An update has an id and one other field, not {list(update)}"
    return parsed


def check_call(method, params):
    """Fail unless the method exists and takes these parameters."""
    parsed = _method(method).model_validate(params)
    _compare(parsed, params, method)
    return parsed


def check_result(method, result):
    """Fail unless the method could return this."""
    parsed = TypeAdapter(_method(method).__returning__).validate_python(result)
    _compare(parsed, result, f"{method} result")
    return parsed


def _method(name):
    method = getattr(methods, name[:1].upper() + name[1:], None)
    assert getattr(method, "__api_method__", None) == name, f"No such method: {name}"
    return method


def _compare(parsed, raw, path):
    """Catch what aiogram lets through: unknown fields, and values that it had to convert."""
    if isinstance(parsed, BaseModel):
        fields = {field.alias or name: name for name, field in type(parsed).model_fields.items()}
        unknown = raw.keys() - fields.keys()
        assert not unknown, f"{path} has unknown fields: {sorted(unknown)}"
        for key, value in raw.items():
            _compare(getattr(parsed, fields[key]), value, f"{path}.{key}")
    elif isinstance(parsed, list):
        for index, (item, raw_item) in enumerate(zip(parsed, raw, strict=True)):
            _compare(item, raw_item, f"{path}[{index}]")
    elif isinstance(parsed, int):
        assert type(raw) is type(parsed), (
            f"{path} should be {type(parsed).__name__}, not {json.dumps(raw)}"
        )
