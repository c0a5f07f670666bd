"""The manual's aiogram bot, as a process of its own behind Dibs, while a drop runs."""

import re
import socket
import sys
from pathlib import Path

import pytest

from bot.telegram.client import fetch
from config.rehearsal.processes import LOOPBACK, Process, free_port
from tests.journeys.live import PATIENCE_SECONDS, Live
from tests.support.pictures import colour_of, picture
from tests.support.waiting import wait_until

MANUAL = Path(__file__).parents[2] / "docs/guides/beside.md"
# aiogram puts a file into its reply as a further part, to which a field refers.
WITH_A_FILE = """
@shop.message(Command("hat"))
async def show(message: types.Message):
    return message.answer_photo(types.FSInputFile("hat.jpg"), caption="Chapeau à 9 ⭐")

"""
CROWD, SLOTS, BUYERS = 150, 20, 5


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def start_shop(deployment):
    (source,) = re.findall(r"```python\n(.+?)```", MANUAL.read_text(), re.S)
    # The first line spares it the preparing of all of aiogram's types.
    source = "import tests.support.botapi\n" + source.replace("\napp = ", f"{WITH_A_FILE}\napp = ")
    (deployment.folder / "shop.py").write_text(source)
    (deployment.folder / "hat.jpg").write_bytes(picture("blue"))
    env = {**deployment.env, "SHOP_PORT": str(port := free_port())}
    env["DIBS_FORWARD_SECRET"] = deployment.env["DIBS_FORWARD_SECRET"] = "the-shops-secret"
    deployment.env["DIBS_FORWARD_URL"] = f"http://{LOOPBACK}:{port}/shop"
    log = deployment.folder / "shop.log"
    shop = Process([sys.executable, "shop.py"], log=log, env=env, cwd=deployment.folder)
    deployment.processes.append(shop)
    return lambda: shop.wait_ready(lambda: listens(port))


def newest(person, has):
    return wait_until(
        lambda: next((m for m in person.messages if has in m), None), PATIENCE_SECONDS
    )


@pytest.mark.long
@pytest.mark.postgresql
def test_an_aiogram_bot_keeps_its_commands_buttons_and_sale_during_a_drop(deployment, telegram):
    dibs = Live(deployment, telegram)
    shop_is_ready = start_shop(deployment)
    fetch("setMyCommands", commands=[{"command": "shop", "description": "Hats"}])
    dibs.start()
    dibs.command("createpool", "seats", f"--capacity={SLOTS}")
    shop_is_ready()
    buyers = [telegram.person(number) for number in range(1, BUYERS + 1)]
    crowd = iter([telegram.person(100 + number) for number in range(CROWD)])

    def more_of_the_crowd():
        for _ in range(CROWD // (3 * BUYERS)):
            next(crowd).say("/start seats")

    for buyer in buyers:
        more_of_the_crowd()
        buyer.say("/shop")
    for buyer in buyers:
        offer = newest(buyer, "reply_markup")
        more_of_the_crowd()
        assert buyer.wait_answer(buyer.tap(offer, "Buy a hat"), PATIENCE_SECONDS) is not None
    for buyer in buyers:
        more_of_the_crowd()
        assert buyer.pay(newest(buyer, "invoice")), "Telegram would have cancelled the checkout"
        buyer.say("/hat")
    for buyer in buyers:
        photo = newest(buyer, "photo")
        assert (photo["caption"], colour_of(telegram.photo_in(photo))) == ("Chapeau à 9 ⭐", "blue")
        texts = [message.get("text") for message in buyer.messages]
        assert texts == ["Welcome to the shop.", None, "The hat is yours.", None]

    dibs.settle()
    assert len(dibs.claims("seats")) == SLOTS
    assert [entry["command"] for entry in buyers[0].menu][:2] == ["shop", "pools"]
    assert "Not invoiced" not in dibs.command("reconcilepayments")
    assert (telegram.balance, dibs.count("pools_payment")) == (9 * BUYERS, 0)
    assert dibs.count("bot_forward") == dibs.count("bot_forward WHERE attempts = 1") == 5 * BUYERS
    assert deployment.status()["warnings"] == []
    assert "takes updates" in dibs.command("doctor", "--only=forward")
