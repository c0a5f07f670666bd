"""The bot's command menu and descriptions, each kept by language."""

import msgspec

from bot.sandbox import params as shapes
from bot.sandbox.params import parse
from bot.sandbox.wire import Json, bad_request
from bot.sandbox.world import World


def set_my_commands(world: World, params: Json) -> bool:
    request = parse(params, shapes.SetMyCommands)
    _menus(world, request)[request.language_code] = msgspec.to_builtins(request.commands)
    return True


def get_my_commands(world: World, params: Json) -> list[Json]:
    request = parse(params, shapes.ForMenu)
    return _menus(world, request).get(request.language_code, [])


def delete_my_commands(world: World, params: Json) -> bool:
    return set_my_commands(world, params | {"commands": []})


def set_my_description(world: World, params: Json) -> bool:
    request = parse(params, shapes.SetMyDescription)
    world.descriptions[request.language_code] = request.description
    return True


def set_my_short_description(world: World, params: Json) -> bool:
    request = parse(params, shapes.SetMyShortDescription)
    world.short_descriptions[request.language_code] = request.short_description
    return True


def _menus(world: World, request: shapes.ForMenu) -> dict[str, list[Json]]:
    if request.scope.type != "chat":
        return world.menus.setdefault(request.scope.type, {})
    if request.scope.chat_id is None:
        raise bad_request("can't parse BotCommandScope: it has no chat_id")
    chat = world.chats.addressed(request.scope.chat_id)
    if chat.type == "channel":
        raise bad_request("can't change commands in channel chats")
    return world.menus.setdefault(f"chat:{chat.id}", {})
