"""Takes the manual's pictures, by playing each guide's job in the sandbox.

    pytest tests/pictures/take.py

The suite does not collect this file, because it writes to docs/images. The pictures look best
with the fonts Roboto and Noto Color Emoji installed.
"""

import io
import json
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone
from PIL import Image
from playwright.sync_api import expect

from bot.channels.known import remember
from bot.models import Chore
from bot.operators.linking import invite
from bot.registration import refresh_profile
from pools.admin.display import page_of
from pools.draws import running
from pools.events import timeslots
from pools.lifecycle import find_pool
from pools.models import Claim
from tests.config.accounts import account, logged_in
from tests.drafts.rig import Phone
from tests.draws.chat.conftest import Giveaway
from tests.draws.rules.rig import use_beacon
from tests.events.conftest import run
from tests.pools.api.caller import at_once
from tests.support.driver import buttons

IMAGES = Path(__file__).parents[2] / "docs" / "images"
ZONE = "Europe/Berlin"
NOW = datetime(2027, 3, 22, 12, tzinfo=ZoneInfo(ZONE))
EVENING = ("--starts=2027-03-26T19:00", "--ends=2027-03-26T22:00", "--place=The library")
CHANNEL, SPONSOR, GROUP = -1001000000011, -1001000000012, -1001000000013
PHONE = {"width": 380, "height": 740}
# Leaves the chat's name and its messages, without the controls that only the sandbox has.
ONLY_THE_CHAT = """
    body { display: block; font-family: Roboto, system-ui, sans-serif; }
    nav, aside, footer, header button, header small, #composer { display: none; }
    .tools, .service button { display: none; }
    #messages { padding: 12px; }
    article { max-width: 92%; }
    .bubble { padding-bottom: 8px; }
    .photo { max-height: 220px; object-fit: contain; }
"""


def save(screenshot, name):
    picture = Image.open(io.BytesIO(screenshot)).convert("RGB")
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(IMAGES / f"{name}.png", optimize=True)


class Studio:
    def __init__(self, dibs, browser):
        self.dibs, self.telegram, self.browser = dibs, dibs.telegram, browser
        self.ann = self.telegram.person(1, "Ann", "ann_lee", started=True)

    def command(self, *words):
        said = run(*map(str, words))
        self.dibs.drain()
        return said

    def say(self, text, person=None):
        self.dibs.say(person or self.ann, text)

    def tap(self, words, chat=None, person=None):
        """Taps the newest button that has these words, and follows where its answer leads."""
        person = person or self.ann
        message, label = next(
            (message, label)
            for message in reversed(self.telegram.messages(chat or person.id))
            for label in buttons(message)
            if words in label
        )
        answer = self.dibs.post(person.tap(message, label, deliver=False))
        if start := person.see(answer, deliver=False).start:
            self.dibs.post(start)
        self.dibs.drain()

    def crowd(self, count, text, joining=()):
        for number in range(100, 100 + count):
            person = self.telegram.person(number)
            for chat in joining:
                person.join(chat, deliver=False)
            self.dibs.post(person.say(text, deliver=False))
        self.dibs.drain()

    def page(self, viewport=PHONE, scale=1.5):
        return self.browser.new_page(
            viewport=viewport,
            device_scale_factor=scale,
            timezone_id=ZONE,
            locale="en-GB",
            bypass_csp=True,
        )

    def shoot(self, name, chat=None, *, last=100, person=None):
        """Saves the last messages of a chat, which is the person's own unless it is named."""
        person, page = person or self.ann, self.page()
        view = json.dumps({"person": person.id, "chat": chat or person.id})
        page.clock.set_fixed_time(timezone.now())
        page.add_init_script(f"sessionStorage.setItem('view', '{view}')")
        page.goto(self.telegram.url)
        earlier = f"#messages > :nth-last-child(n + {last + 1}) {{ display: none; }}"
        page.add_style_tag(content=ONLY_THE_CHAT + earlier)
        expect(page.get_by_role("article").last).to_be_visible()
        page.wait_for_function("[...document.images].every(each => each.complete)")
        save(page.locator("main").screenshot(), f"chat-{name}")
        page.close()


@pytest.fixture
def studio(transactional_db, dibs, browser, telegram, settings, time_machine):
    settings.TIME_ZONE = ZONE
    settings.PUBLIC_URL = "https://dibs.example.com"
    time_machine.move_to(NOW.timestamp())
    telegram.add_chat(CHANNEL, title="Indie games", username="indie_games")
    telegram.add_chat(SPONSOR, title="Pixel shop", username="pixel_shop")
    telegram.add_chat(GROUP, "supergroup", "Board game club", "board_game_club")
    refresh_profile()
    return Studio(dibs, browser)


@pytest.fixture
def keys(tmp_path):
    def write(prefix, count=50):
        file = tmp_path / f"{prefix}.txt"
        file.write_text("\n".join(f"{prefix}-7Q4M-{2048 + 37 * n}" for n in range(count)))
        return f"--codes={file}"

    return write


def test_a_drop(studio, keys):
    studio.command("createpool", "keys", "--title=Game keys", keys("GAME"))
    studio.crowd(12, "/start keys")
    studio.command("announce", "keys", "--chat=@indie_games")
    studio.shoot("first-drop", CHANNEL)
    studio.tap("Claim", CHANNEL)
    studio.shoot("codes")


def test_a_post_for_members(studio, keys):
    text = "--post-text=The closed beta begins on <b>Friday</b>. Take a key, and bring a friend."
    terms = ("--require-chat=@indie_games", "--require-chat=@pixel_shop", "--button=Get my key")
    studio.command("createpool", "beta", "--title=Beta keys", keys("BETA"), text, *terms)
    studio.command("announce", "beta", "--chat=@indie_games")
    studio.shoot("channels", CHANNEL)


def test_a_broadcast(studio):
    studio.say("/start")
    studio.command("createpool", "quiz", "--title=Pub quiz", "--capacity=40", *EVENING)
    text = "--text=<b>The pub quiz is back</b> this Friday at 19:00. There are 40 seats."
    studio.command("broadcast", "--key=quiz", text, "--button", "Save me a seat", "quiz")
    studio.shoot("broadcasts", last=1)


def test_a_giveaway(studio, settings, time_machine, monkeypatch):
    use_beacon(settings, studio.telegram)
    monkeypatch.setattr(running, "SPELL_SECONDS", 60)
    prizes = [word for name in ("Console", "Headset", "Mug") for word in ("--prize", "1", name)]
    sponsors = ("--require-chat=@indie_games", "--require-chat=@pixel_shop")
    terms = ("--closes=2027-03-26T18:00", "--invites=3", "--collect-seconds=86400")
    title = "--title=Spring giveaway"
    studio.command("createpool", "gift", "--draw", title, *prizes, *sponsors, *terms)
    for chat in (CHANNEL, SPONSOR):
        studio.ann.join(chat, deliver=False)
    studio.say("/start gift")
    studio.crowd(1, "/start gift--by_1", (CHANNEL, SPONSOR))
    studio.crowd(24, "/start gift", (CHANNEL, SPONSOR))
    studio.command("announce", "gift", "--chat=@indie_games")
    studio.shoot("giveaways", CHANNEL)
    studio.say("/mine")
    studio.shoot("giveaways-ticket", last=1)

    giveaway = Giveaway(studio.dibs, time_machine)
    time_machine.move_to(find_pool("gift").closes_at.timestamp() - 30)
    # Fetching the round needs a thread in which Playwright's event loop is not running.
    at_once([giveaway.draw])
    giveaway.wait(10)
    studio.shoot("giveaways-result", CHANNEL, last=1)
    giveaway.wait(86500)
    giveaway.work()
    heir = Claim.objects.filter(state="offered").order_by("pk").first()
    studio.shoot(
        "giveaways-reserve", last=1, person=studio.telegram.person(heir.holder.telegram_id)
    )


def test_an_event(studio):
    terms = ("--title=Board game night", "--capacity=12", "--waitlist", "--remind=86400")
    studio.command("createpool", "games", *terms, *EVENING)
    studio.say("/start games")
    studio.shoot("events")
    studio.tap("QR pass")
    studio.shoot("door", last=1)


def test_a_party(studio):
    terms = ("--title=Pub quiz", "--capacity=40", "--max-party=4", "--waitlist")
    studio.command("createpool", "quiz", *terms)
    studio.say("/claim quiz 3")
    studio.shoot("parties")


def test_questions(studio):
    questions = ("--ask=Where do you work?", "--ask=Your size? | S | M | L")
    studio.command("createpool", "meetup", "--title=Spring meetup", "--capacity=40", *questions)
    studio.say("/start meetup")
    studio.say("At the city library")
    studio.shoot("questions", last=4)


def test_stars(studio):
    terms = ("--title=Pottery workshop", "--capacity=12", "--price-stars=50")
    studio.command("createpool", "pottery", *terms)
    studio.say("/start pottery")
    invoice = studio.ann.messages[-1]
    studio.dibs.post(studio.ann.checkout(invoice, deliver=False))
    studio.dibs.post(studio.ann.charge(invoice, deliver=False))
    studio.dibs.drain()
    studio.shoot("payments")


def test_a_personal_link(studio, keys):
    studio.command(
        "createpool", "thanks", "--title=A gift for you", keys("GIFT"), "--personal-only"
    )
    studio.say("/start thanks")
    link = studio.command("makelink", "thanks", "--ref=customer-42")
    studio.say(f"/start {link.split('start=')[1].split()[0]}")
    studio.shoot("links")


def test_a_conference(studio):
    for title in ("Regular", "Student"):
        studio.command("createpool", title.lower(), f"--title={title}", "--capacity=300", *EVENING)
    terms = ("--title=Conference tickets", "--capacity=400")
    studio.command("createlineup", "tickets", "--pool", "regular", "student", *terms)
    studio.say("/start student")
    studio.say("/start tickets")
    studio.tap("Regular")
    studio.shoot("lineups-conference", last=3)


def test_keys_for_three_platforms(studio, keys):
    for name in ("Steam", "Xbox", "Switch"):
        studio.command("createpool", name.lower(), f"--title={name}", keys(name.upper()))
    studio.command("createlineup", "keys", "--title=Game keys", "--pool", "steam", "xbox", "switch")
    studio.crowd(7, "/start steam")
    studio.command("announce", "keys", "--chat=@indie_games")
    studio.shoot("lineups-keys", CHANNEL)


def test_lessons(studio):
    timeslots.create(
        "lessons",
        "test",
        rule="FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR;BYHOUR=15,16,17,18;BYMINUTE=0",
        minutes=60,
        first_day=None,
        settings={"title": "Lessons", "capacity": 1, "time_zone": ZONE},
        days_ahead=5,
        weekly=True,
    )
    studio.say("/start lessons")
    studio.tap("24 Mar")
    studio.shoot("lineups-lessons")


def test_an_application(studio):
    terms = ("--title=Makers' salon", "--capacity=20", "--approve", "--ask=What do you build?")
    studio.command("createpool", "salon", *terms, *EVENING)
    studio.say("/start salon")
    studio.say("Footbridges")
    studio.command("decide", "salon", "--approve", Claim.objects.get().pk, "--note=Bring a model!")
    studio.shoot("approvals")


def test_a_transfer(studio):
    price = ("--price=25.00 EUR", "--pay-note=Pay into the club's account, DE00 1234 5678 9000.")
    studio.command("createpool", "gala", "--title=Spring gala", "--capacity=80", *price, *EVENING)
    studio.say("/start gala")
    studio.command("markpaid", Claim.objects.get().reference)
    studio.shoot("outside-payment")


def test_another_language(studio, keys):
    title = ("--title=Game keys", "--translated-title", "de", "Spielschlüssel")
    studio.command("createpool", "keys", *title, keys("GAME"))
    studio.ann.language_code = "de"
    studio.say("/start keys")
    studio.shoot("languages")


def test_an_operator_in_the_chat(studio):
    studio.command(
        "createpool", "quiz", "--title=Pub quiz", "--capacity=20", "--waitlist", *EVENING
    )
    studio.crowd(23, "/start quiz")
    studio.say(f"/start {invite(account('ann', 'Operator'))}")
    studio.say("/manage quiz")
    studio.shoot("manage", last=2)


def test_a_giveaway_made_in_the_chat(studio, settings, time_machine):
    use_beacon(settings, studio.telegram)
    settings.DIBS_OWNER = "ann_lee"
    phone, winner = Phone(studio.dibs, studio.ann), studio.telegram.person(2, "Ben")
    remember(CHANNEL, "Indie games", "indie_games")
    phone.say("/start", "/new"), phone.tap("A giveaway")
    phone.say("Three keys for Star Harbour\nOur new game is out on Friday. Play it first!")
    phone.tap("I have codes to hand out")
    phone.say("STAR-7Q4M-2048\nSTAR-9K2D-5531\nSTAR-3XWA-8170")
    phone.tap("That is all", "3 days", *["Indie games (@indie_games)"] * 2)
    studio.shoot("new", last=2)
    phone.tap("Publish now")
    winner.join(CHANNEL, deliver=False), studio.say("/start", winner)
    studio.tap("Enter", CHANNEL, winner)
    time_machine.shift(10), studio.dibs.drain()
    studio.shoot("post", CHANNEL, last=1)
    phone.say("/manage three-keys-for-star"), phone.tap("Draw now", "Yes, draw now")
    running.advance_all(), time_machine.shift(90), at_once([running.advance_all])
    studio.dibs.drain()
    studio.shoot("win", last=1, person=winner)


def test_the_public_page(studio, live_server):
    terms = ("--title=Pub quiz", "--description=Six rounds, in teams of four.", "--capacity=40")
    studio.command("createpool", "quiz", *terms, *EVENING)
    studio.crowd(9, "/start quiz")
    page = studio.page()
    page.goto(f"{live_server.url}/p/quiz/")
    save(page.screenshot(), "public-page")


def test_the_admin(studio, live_server, keys, settings, time_machine):
    studio.command("createpool", "beta", "--title=Closed beta keys", keys("BETA", 60))
    closing = ("--draw", "--capacity=3", "--closes=2027-03-28T18:00")
    studio.command("createpool", "gift", "--title=Three signed books", *closing)
    studio.command(
        "createpool", "quiz", "--title=Pub quiz", "--capacity=60", "--max-party=4", *EVENING
    )
    studio.command("announce", "quiz", "--chat=@board_game_club")
    studio.command("createpool", "salon", "--title=Makers' salon", "--capacity=20", "--approve")
    studio.crowd(3, "/start salon")
    studio.crowd(47, "/start beta")
    studio.crowd(34, "/start gift")
    for number in range(22):
        time_machine.shift(timedelta(minutes=1 + number**2 % 17 + number))
        studio.say(f"/claim quiz {1 + number % 4}", studio.telegram.person(100 + number))
    page = studio.page({"width": 1360, "height": 860}, scale=1)
    session = logged_in("ann", "Operator").session.session_key
    cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session, "url": live_server.url}
    page.context.add_cookies([cookie])
    page.goto(live_server.url + page_of(find_pool("quiz")))
    page.screenshot(path=IMAGES / "pool.png")
    Chore.objects.create(name="heartbeat", due_at=timezone.now(), ran_at=timezone.now())
    refresh_profile()
    page.set_viewport_size({"width": 1360, "height": 740})
    page.goto(f"{live_server.url}/admin/")
    page.screenshot(path=IMAGES / "home.png")
