from bot.sandbox import Error
from pools.lifecycle import change_pool, create_pool
from tests.config.troubles import run_chores, trouble

CLUB = -1001234


def gated_pool(telegram):
    telegram.add_chat(CLUB, title="The Club", username="theclub")
    pool = create_pool("club", "command", capacity=9, required_chat="@theclub")
    run_chores("gates")
    return pool


def three_people_claim(dibs):
    for user_id in (1, 2, 3):
        dibs.press(dibs.telegram.person(user_id), "claim:club")


@trouble(f"gate:{CLUB}")
def the_bot_is_removed_from_the_required_chat(telegram):
    gated_pool(telegram)
    telegram.set_bot_status(CLUB, "kicked", deliver=False)
    run_chores("gates")
    yield "cannot check who is in The Club", "Add it again"
    telegram.set_bot_status(CLUB, "administrator", deliver=False)
    run_chores("gates")


@trouble("gate:@sponsor")
def a_later_required_chat_is_misspelt(telegram):
    pool = change_pool(gated_pool(telegram), "command", more_chats=["@sponsor"])
    run_chores("new gates")
    yield "cannot check who is in @sponsor", "The name or id is wrong"
    change_pool(pool, "command", more_chats=[])


@trouble("gate:@nowhere")
def the_required_chat_is_misspelt():
    pool = create_pool("club", "command", capacity=9, required_chat="@nowhere")
    run_chores("new gates")
    yield "cannot check who is in @nowhere", "The name or id is wrong"
    change_pool(pool, "command", required_chat="")


@trouble(f"gate:{CLUB}")
def the_member_list_becomes_inaccessible(dibs, telegram):
    """Field case 28."""
    gated_pool(telegram)
    telegram.set_bot_status(CLUB, "member", deliver=False)
    three_people_claim(dibs)
    yield "member list is inaccessible", "Make the bot an admin"
    telegram.set_bot_status(CLUB, "administrator", deliver=False)
    dibs.press(telegram.person(1), "claim:club")


@trouble(f"gate:{CLUB}")
def claimants_are_not_found(dibs, telegram):
    """It clears though nobody claims again."""
    gated_pool(telegram)
    telegram.fail("getChatMember", Error(400, "Bad Request: user not found"), times=6)
    three_people_claim(dibs)
    yield "user not found", "Most likely the bot is no admin"
    telegram.clear_faults()
    run_chores("gates")
