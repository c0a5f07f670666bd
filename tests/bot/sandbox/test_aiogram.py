"""The sandbox as a client library that knows nothing of it sees it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiogram import Bot, exceptions, types
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer

from bot.sandbox import Error
from tests.support.conformance import check_call, check_update


def drive(sandbox, script):
    async def run():
        session = AiohttpSession(api=TelegramAPIServer.from_base(sandbox.url))
        async with Bot(sandbox.token, session=session) as bot:
            await script(bot)

    # On a thread of its own, since a browser test may have left a loop running on this one.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, run()).result()
    for call in sandbox.calls:
        check_call(call.method, call.params)


def test_a_conversation_with_a_purchase(sandbox):
    person = sandbox.person(7, "Zoë")

    async def script(bot):
        assert (await bot.get_me()).username == sandbox.username
        await bot.set_my_commands([types.BotCommand(command="start", description="Begin")])
        person.say("/start")
        [start] = await bot.get_updates()
        button = types.InlineKeyboardButton(text="Claim", callback_data="claim:a")
        markup = types.InlineKeyboardMarkup(inline_keyboard=[[button]])
        sent = await start.message.reply("123", reply_markup=markup)
        assert (sent.text, sent.reply_to_message.text) == ("123", "/start")

        person.press("claim:a")
        [press] = await bot.get_updates(offset=start.update_id + 1)
        await press.callback_query.answer("Yours")
        await press.callback_query.message.edit_text("Claimed")
        assert sandbox.answers[press.callback_query.id]["text"] == "Yours"
        assert [message["text"] for message in person.messages] == ["Claimed"]

        price = types.LabeledPrice(label="Seat", amount=25)
        await bot.send_invoice(7, "Seat", "One seat", "order", "XTR", [price])
        paying = asyncio.create_task(asyncio.to_thread(person.pay, person.messages[-1]))
        [checkout] = await bot.get_updates(offset=press.update_id + 1, timeout=5)
        await checkout.pre_checkout_query.answer(ok=True)
        payment = check_update(await paying).message.successful_payment
        await bot.refund_star_payment(7, payment.telegram_payment_charge_id)
        paid, refunded = (await bot.get_star_transactions()).transactions
        assert paid.id == refunded.id == payment.telegram_payment_charge_id
        assert paid.source.invoice_payload == refunded.receiver.invoice_payload == "order"

    drive(sandbox, script)
    assert sandbox.commands == [{"command": "start", "description": "Begin"}]


def test_errors_become_the_right_exceptions(sandbox):
    sandbox.person(7)
    sandbox.add_chat(-5, "group")
    sandbox.migrate_chat(-5, -1005)

    async def script(bot):
        with pytest.raises(exceptions.TelegramForbiddenError):
            await bot.send_message(7, "Hi")
        with pytest.raises(exceptions.TelegramMigrateToChat) as moved:
            await bot.send_message(-5, "Hi")
        await bot.send_message(moved.value.migrate_to_chat_id, "Hi")
        sandbox.fail("sendMessage", Error(429, retry_after=9))
        with pytest.raises(exceptions.TelegramRetryAfter) as flood:
            await bot.send_message(-1005, "Hi")
        assert flood.value.retry_after == 9

    drive(sandbox, script)
    assert len(sandbox.messages(-1005)) == 1


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("sendMessages", {"chat_id": 1, "text": "a"}),
        ("sendMessage", {"chat_id": 1}),
        ("sendMessage", {"chat_id": 1, "text": "a", "txet": "a"}),
        ("sendMessage", {"chat_id": 1, "text": "a", "reply_parameters": {"message_id": "1"}}),
        ("sendMessage", {"chat_id": 1, "text": "a", "link_preview_options": {"disabled": True}}),
    ],
)
def test_conformance_rejects_a_wrong_call(method, params):
    with pytest.raises((AssertionError, ValueError)):
        check_call(method, params)


def test_conformance_rejects_an_unknown_field_deep_in_an_update(sandbox):
    update = sandbox.person(7).say("/start")
    update["message"]["entities"][0]["size"] = 6
    with pytest.raises(AssertionError, match=r"entities\[0\] has unknown fields"):
        check_update(update)
