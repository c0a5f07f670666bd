"""Whatever an operator can do to a sealed giveaway either changes no winner, or shows in public.

Each row of the tables is tried on the same giveaway, which is then played to its end.
"""

import io
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime

import pytest
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command, get_commands
from django.db import transaction
from django.utils import timezone
from drf_spectacular.generators import SchemaGenerator

from bot.draws import page
from bot.draws.texts import page as public
from bot.models import Wording
from bot.operators.access import PERMISSIONS
from bot.words import overrides, rewording
from bot.words.phrases import all_phrases
from pools import claiming, deadlines, fields
from pools.admin.display import page_of
from pools.draws import results, running
from pools.draws.models import Intervention
from pools.draws.proofs import head_of, proof_of
from pools.draws.restoring import hold
from pools.errors import Refused
from pools.lifecycle import change_pool
from tests.config.accounts import read
from tests.draws.operating.test_public_page import seen
from tests.pools.admin.pages import under

REFUSED, HARMLESS = "refused", "harmless"
LATER = datetime(2099, 1, 1, tzinfo=UTC)

# For each setting, a new value and what comes of it: one of those two, or what the proof shows.
SETTINGS = {
    "is_draw": (False, REFUSED),
    "title": ("Another", HARMLESS),
    "starts_at": (LATER, REFUSED),
    "ends_at": (LATER, REFUSED),
    "all_day": (True, REFUSED),
    "place": ("Here", REFUSED),
    "capacity": (3, REFUSED),
    "uses_codes": (False, REFUSED),
    "opens_at": (datetime(2020, 1, 1, tzinfo=UTC), REFUSED),
    "closes_at": (LATER, REFUSED),
    "time_zone": ("Asia/Tehran", HARMLESS),
    "paused": (True, "paused"),
    "remind_seconds": ([3600], REFUSED),
    "daily_entry": (True, REFUSED),
    "prizes": ([{"name": "A car", "count": 2}], REFUSED),
    "invites": (5, REFUSED),
    "entry_rules": (["premium"], REFUSED),
    "collect_seconds": (1, REFUSED),
    "exclude_winners_days": (9, REFUSED),
    "show_winners": (True, REFUSED),
    "max_party": (2, REFUSED),
    "waitlist": (True, REFUSED),
    "offer_seconds": (1, REFUSED),
    "price_stars": (1, REFUSED),
    "needs_approval": (True, REFUSED),
    "price": ("5.00 EUR", REFUSED),
    "pay_note": ("By transfer", HARMLESS),
    "pay_url": ("https://pay.example/", HARMLESS),
    "pay_at_door": (True, REFUSED),
    "hold_seconds": (1, HARMLESS),
    "buyer_may_cancel": (True, HARMLESS),
    "cancel_until": (LATER, REFUSED),
    "listed": (False, HARMLESS),
    "personal_only": (True, HARMLESS),
    "public_page": (True, HARMLESS),
    "required_chat": ("", "chats_dropped"),
    "join_url": ("https://t.me/+other", HARMLESS),
    "more_chats": ([{"chat": "-1002", "join_url": ""}], REFUSED),
    "questions": ([{"text": "Your size?"}], HARMLESS),
    "description": ("Other words", HARMLESS),
    "win_message": ("Well done", HARMLESS),
    "language": ("de", HARMLESS),
    "translations": ({"de": {"title": "Preis"}}, HARMLESS),
}


@dataclass
class Scene:
    """Two codes and five entrants. The first in the order has left the required chat."""

    giveaways: object
    client: object
    api: object
    folder: object
    order: list

    @property
    def pool(self):
        return self.giveaways.pool

    @property
    def leader(self):
        return self.giveaways.entry(self.order[1])

    @property
    def friend(self):
        return self.giveaways.entry(self.order[-1])

    def work(self):
        while running.step(self.pool.draw.pk):
            pass

    def offered(self):
        """The claim of the second winner, who is never going to collect."""
        self.work()
        return self.giveaways.entry(self.order[2])

    def granted(self):
        self.work()
        claiming.claim_slot(self.pool, self.leader.holder.key, "holder")
        return self.leader

    def press(self, row, name, **values):
        assert self.client.post(under(row, f"do/{name}/"), values).status_code in (200, 302)

    def command(self, *words):
        call_command(*words, stdout=io.StringIO(), stderr=io.StringIO())

    def file(self, text):
        (file := self.folder / "codes.txt").write_text(text)
        return file

    def retired(self):
        """The code of a winner who saw it and was then released."""
        claiming.collect([self.granted()])
        self.press(self.leader, "release")
        return self.pool.codes.get(value="A")

    def finish(self):
        """The leader collects, and the other winner lets the time run out."""
        self.work()
        if self.leader.state == "offered":
            claiming.claim_slot(self.pool, self.leader.holder.key, "holder")
        self.giveaways.clock.shift(601)
        deadlines.lapse_overdue()
        self.work()
        return [(claim.ticket, claim.state) for claim in results.winners(self.pool)]

    def shown(self):
        proof = head_of(self.pool)
        acts = {each["act"] for each in proof["interventions"]}
        return acts | {each["reason"] for each in proof["passed_over"]}


def holder_of(claim):
    return {"holder": claim.holder.key}


# Each way to act on a giveaway or on its people, and what comes of it. The admin and the API
# answer with a refusal in place of raising it, and that counts as harmless.
ACTIONS = {
    "pool.pause": (lambda s: s.press(s.pool, "pause"), "paused"),
    "pool.resume": (lambda s: [s.press(s.pool, name) for name in ("pause", "resume")], "resumed"),
    "pool.resume_restored": (
        lambda s: (hold(s.pool, "test"), s.press(s.pool, "resume_restored", accept_risk=1)),
        "resumed",
    ),
    "pool.call_off": (lambda s: s.press(s.pool, "call_off"), "called_off"),
    "pool.draw_now": (lambda s: s.press(s.pool, "draw_now"), HARMLESS),
    "pool.withdraw": (lambda s: s.press(s.pool, "withdraw"), "codes_removed"),
    "pool.copy": (lambda s: s.press(s.pool, "copy", slug="again", days_later=7), HARMLESS),
    "claim.move_to_head": (lambda s: s.press(s.friend, "move_to_head"), HARMLESS),
    "claim.resize": (lambda s: s.press(s.offered(), "resize", party=2), HARMLESS),
    "claim.reveal": (lambda s: s.press(s.granted(), "reveal"), HARMLESS),
    "claim.replace_code": (
        lambda s: (
            s.api.post("pools/prize/codes/", {"codes": ["C"]}),
            s.press(claim := s.granted(), "replace_code", code_id=claim.code_id),
        ),
        "codes_removed",
    ),
    "claim.release": (lambda s: s.press(s.offered(), "release"), "taken_away"),
    "claim.refund": (lambda s: s.press(s.leader, "refund"), HARMLESS),
    "code.restock": (lambda s: s.press(s.retired(), "restock"), "codes_added"),
    "holder.grant": (lambda s: s.press(s.friend.holder, "grant", pool=s.pool.pk), HARMLESS),
    "holder.ban": (lambda s: s.press(s.leader.holder, "ban"), "banned"),
    "holder.unban": (lambda s: [s.press(s.leader.holder, n) for n in ("ban", "unban")], HARMLESS),
    "holder.erase": (lambda s: s.press(s.leader.holder, "erase"), HARMLESS),
    "dibs afterrestore": (lambda s: s.command("afterrestore"), "paused"),
    "dibs calloff": (lambda s: s.command("calloff", "prize"), "called_off"),
    "dibs drawnow": (lambda s: s.command("drawnow", "prize"), HARMLESS),
    "dibs erase": (lambda s: s.command("erase", s.leader.holder.key), HARMLESS),
    "dibs grant": (lambda s: s.command("grant", "prize", s.friend.holder.key), REFUSED),
    "dibs importcodes": (lambda s: s.command("importcodes", "prize", s.file("C")), "codes_added"),
    "dibs exportcodes": (lambda s: s.command("exportcodes", "prize"), HARMLESS),
    "dibs restock": (
        lambda s: s.command("restock", "prize", s.file(s.retired().value)),
        "codes_added",
    ),
    "change_pool": (lambda s: s.api.change("prize", required_chats=[]), "chats_dropped"),
    "call_off": (lambda s: s.api.post("pools/prize/call-off/"), "called_off"),
    "draw_now": (lambda s: s.api.post("pools/prize/draw/"), HARMLESS),
    "resume_draw": (
        lambda s: (
            hold(s.pool, "test"),
            s.api.post("pools/prize/draw/resume/", {"accept_risk": True}),
        ),
        "resumed",
    ),
    "claim": (
        lambda s: (
            s.offered(),
            s.api.change("prize", required_chats=[]),
            s.api.post("pools/prize/claims/", holder_of(s.offered())),
        ),
        "collected_for",
    ),
    "grant": (lambda s: s.api.post("pools/prize/grants/", holder_of(s.friend)), HARMLESS),
    "release": (lambda s: s.api.post(f"claims/{s.offered().pk}/release/"), "taken_away"),
    "resize_party": (
        lambda s: s.api.send("PATCH", f"claims/{s.offered().pk}/", {"party": 2}),
        HARMLESS,
    ),
    "approve": (lambda s: s.api.post(f"claims/{s.friend.pk}/approve/"), HARMLESS),
    "decline": (lambda s: s.api.post(f"claims/{s.leader.pk}/decline/"), HARMLESS),
    "confirm": (
        lambda s: s.api.post(f"claims/{s.offered().pk}/confirm/", {"reference": "R"}),
        HARMLESS,
    ),
    "switch": (
        lambda s: s.api.post(
            f"claims/{s.offered().pk}/switch/", {"pool": s.api.create(capacity=1)["slug"]}
        ),
        HARMLESS,
    ),
    "dibs createlineup": (lambda s: s.command("createlineup", "all", "--pool=prize"), REFUSED),
    "add_codes": (lambda s: s.api.post("pools/prize/codes/", {"codes": ["C"]}), "codes_added"),
    "restock": (
        lambda s: s.api.post("pools/prize/restock/", {"codes": [s.retired().value]}),
        "codes_added",
    ),
    "change_holder": (
        lambda s: s.api.send("PATCH", f"holders/{s.leader.holder.key}/", {"language": "de"}),
        HARMLESS,
    ),
    "ban": (lambda s: s.api.post(f"holders/{s.leader.holder.key}/ban/"), "banned"),
    "unban": (
        lambda s: [s.api.post(f"holders/{s.leader.holder.key}/{n}/") for n in ("ban", "unban")],
        HARMLESS,
    ),
    "erase": (lambda s: s.api.post("erasures/", holder_of(s.leader)), HARMLESS),
}
# Every other way in, by why it needs no row above.
OTHERS = {
    "It can keep news from a winner, which shows: see chat/test_missed_news.py": """
        message.mark_sent message.give_up dibs_changebot
    """,
    "It calls the same function as the admin does": """
        /pause /resume /draw /capacity /approve /decline /paid /tell /new
    """,
    "It only reads, or lets others read": """
        /counts /guests /applicants /payers /listen /login
        dibs_audit dibs_backup dibs_doctor dibs_exportclaims dibs_exportdraw
        dibs_exportperson dibs_status dibs_translations dibs_verifydraw dibs_sponsors
    """,
    "It changes words, posts or messages, and the public page links winners to the bot anyway": """
        pool.announce post.post_again post.give_up message.resend dibs_announce dibs_setpost
        dibs_reword change_post set_photo remove_photo broadcast.* dibs_broadcast
        dibs_importsubscribers import_subscribers announce_pool change_broadcast /answer
    """,
    "It can answer for a winner, which shows: see chat/test_required_answers.py": """
        pool.move_answers pool.ask_now claim.change_answers change_answers move_answers
    """,
    "It is about entering, which has ended": """
        pool.issue_link personallink.revoke issue_link revoke_link dibs_makelink
    """,
    "It needs an event or a price, which a giveaway cannot have": """
        pool.choose_doorkeepers pool.repeat pool.skip pool.unskip pool.use_for_later
        pool.stop_series
        pool.stop_posting pool.start_posting payment.refund refund check_in_claim undo_check_in
        check_in_pass change_series use_for_later_dates skip_day dibs_changeevent dibs_checkin
        dibs_doorkeepers dibs_series dibs_reconcilepayments mark_repaid claim.mark_paid
        dibs_markpaid receipt.* pool.change_hours pool.offer_slots
    """,
    "It needs an application or a lineup, which are refused above": """
        allow_again lineup.* create_lineup change_lineup check_in_lineup_pass claim.switch
        dibs_changelineup claim.allow_again claim.approve claim.decline dibs_decide announce_lineup
    """,
    "It makes another pool, whose wins do not count after this one's seal": """
        create_pool copy_pool dibs_createpool
    """,
    "It does or stops what a person or another row asked for": """
        longaction.stop seenupdate.* forward.*
    """,
    "It runs the deployment, which can only delay a draw, and the proof dates the result": """
        apikey.* user.* endpoint.* delivery.* add_endpoint change_endpoint remove_endpoint
        replay_events rotate_secret test_endpoint change_delivery dibs_addendpoint dibs_endpoints
        dibs_createapikey dibs_importsqlite dibs_poll dibs_prune dibs_rehearse dibs_resetlogin
        dibs_rotatesecrets dibs_serve dibs_setwebhook dibs_up dibs_work
        dibs_migrate dibs_restoremenu restorestep.*
    """,
}
WORDS = {act.value: words for act, words in page.ACTS.items()} | page.REASONS


@pytest.fixture
def scene(giveaways, ann, api, tmp_path, monkeypatch):
    terms = {"capacity": 0, "codes": ["A", "B"], "collect_seconds": 600}
    change_pool(giveaways.make(**terms), "command", required_chat="-1001")
    giveaways.clock.move_to((draw := giveaways.seal()).due_at, tick=False)
    running.step(draw.pk)
    places = {n: results.result_of(giveaways.pool, n).place for n in range(1, 6)}
    order = sorted(places, key=places.get)
    gone = giveaways.entry(order[0]).holder

    def still_members(pool, holders):
        return [holder != gone or not pool.required_chats for holder in holders]

    monkeypatch.setattr("bot.gateway.still_members", still_members)
    return Scene(giveaways, ann, api, tmp_path, order)


def check(scene, rows):
    """Each row is a name, what to do, and what must come of it."""
    start, order = timezone.now(), scene.order
    for name, act, expected in [("nothing", lambda scene: None, HARMLESS), *rows]:
        with transaction.atomic():
            scene.giveaways.clock.move_to(start, tick=False)
            try:
                with transaction.atomic():
                    assert getattr(act(scene), "status_code", 200) in (200, 202, 409), name
            except (Refused, ValidationError, CommandError):
                assert expected == REFUSED, name
            else:
                assert expected != REFUSED, name
                if expected == HARMLESS:
                    assert scene.finish() == [(order[1], "granted"), (order[3], "offered")], name
                    assert scene.shown() == {"left_chat", "uncollected"}, name
                else:
                    scene.work()
                    assert expected in scene.shown(), name
                    assert WORDS[expected].text.partition("{")[0] in seen(lang="en"), name
            transaction.set_rollback(True)


@pytest.mark.long
def test_every_setting(scene):
    def changing(**change):
        return lambda scene: change_pool(scene.pool, "command", **change)

    check(scene, [(n, changing(**{n: value}), result) for n, (value, result) in SETTINGS.items()])


@pytest.mark.long
def test_every_action(scene):
    check(scene, [(name, *row) for name, row in ACTIONS.items()])


def ways_in():
    for model, model_admin in admin.site._registry.items():
        yield from (f"{model._meta.model_name}.{n}" for n in getattr(model_admin, "operations", ()))
    ours = ("pools", "bot", "config")
    yield from (f"dibs {name}" for name, app in get_commands().items() if app in ours)
    yield from (f"/{name}" for name in PERMISSIONS)
    for operations in SchemaGenerator().get_schema(public=True)["paths"].values():
        yield from (each["operationId"] for verb, each in operations.items() if verb != "get")


def test_no_setting_and_no_way_in_is_left_out():
    assert set(SETTINGS) == {setting.name for setting in fields.SETTINGS}
    others = {name.replace("dibs_", "dibs ") for names in OTHERS.values() for name in names.split()}
    known, ways = {*ACTIONS, *others}, set(ways_in())
    assert {way for way in ways - known if f"{way.partition('.')[0]}.*" not in known} == set()
    assert {name for name in known - ways if not name.endswith("*")} == set()


def test_a_pause_shows_the_order_and_the_proof_lists_each_act(scene, settings, tmp_path):
    change_pool(scene.pool, "command", paused=True)
    change_pool(scene.pool, "command", required_chat="")
    first, second = scene.order[:2]
    assert "The organiser has paused this giveaway" in (text := seen())
    assert f"First in the drawn order, but without a prize #{first}#{second} " in text
    assert re.search("UTC Paused the giveaway .* UTC Dropped required chats: 1 ", text)
    scene.press(scene.pool, "call_off")
    assert f"without a prize #{first}#{second} " in seen()
    (file := tmp_path / "proof.json").write_text(json.dumps(proof_of(scene.pool)))
    call_command("verifydraw", file, key=settings.DIBS_BEACON_KEY, stdout=(said := io.StringIO()))
    assert f"Tickets that would have won: {first}, {second}." in said.getvalue()
    assert re.findall(r"UTC, the organiser (.*)\.", said.getvalue()) == [
        "paused the giveaway",
        "dropped required chats (1)",
        "called the giveaway off",
    ]


def test_many_acts_cannot_bury_one(scene, monkeypatch):
    monkeypatch.setattr(page, "LISTED", 3)
    for paused in (True, False) * 3:
        change_pool(scene.pool, "command", paused=paused)
    change_pool(scene.pool, "command", required_chat="")
    assert "Dropped required chats: 1 The proof lists the rest" in seen()


def test_what_the_page_says_of_the_draw_cannot_be_reworded(scene):
    phrases = [each for each in all_phrases().values() if each.name.startswith("public.")]
    assert {each for each in phrases if each.can_be_reworded} == {
        *(public.NOT_OPEN, public.OPEN, public.ENTER, public.COLLECT, public.ABOUT),
        *(public.YOUR_TICKET, public.CHECK),
    }
    assert set(page.ACTS) == set(Intervention.Act)
    with pytest.raises(ValidationError):
        rewording.reword(public.TAKEN_AWAY, "en", None, {"other": "Declined"}, "command")
    # An earlier version let it be stored.
    Wording.objects.create(name="public.taken_away", language="en", forms={"other": "Declined"})
    overrides.refresh()
    scene.press(scene.offered(), "release")
    assert "The organiser took the prize back" in seen()


def test_a_pause_after_the_draw_shows_everywhere(giveaways, ann, api):
    giveaways.make()
    giveaways.draw()
    change_pool(giveaways.pool, "command", paused=True)
    assert "The organiser has paused this giveaway" in seen()
    assert "No prize is given or passed on" in read(ann, page_of(giveaways.pool))
    assert re.search("Drawn</span> <span[^>]*>[Pp]aused", read(ann, "/admin/pools/pool/"))
    call_command("status", stdout=(said := io.StringIO()))
    assert "drawn, paused" in said.getvalue().lower()
