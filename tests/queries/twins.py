"""For each named query, the same thing in the ORM, and arguments that try its edges."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.db.models import F, Q
from django.utils import timezone

from bot.models import Attempt, CommandMark, Contact, Message, SeenUpdate
from bot.outbox.queue import enqueue_one
from bot.queries import Arrival, Mark
from pools.kit.bots import is_this_bot
from pools.models import Claim, Code, Event, Holder, Lineup, Pool

NOW = datetime(2027, 3, 1, 12, 0, 0, 123456, tzinfo=UTC)
AWKWARD = "Zoë 🎟 \\N %s 'a' \"b\"\t\n"
JSON = {"text": AWKWARD, "nested": [1.5, None, 2**53 + 1]}
BIG = 2**40
OTHER_BOT = 77
# The ids of the rows that `furnish` makes, clear of those that the database draws.
A, B, C = 900_000, 910_000, 920_000
TWINS = {}


@dataclass
class Twin:
    in_the_orm: object
    arguments: object
    ordered: bool


def twin(arguments, ordered=False):
    def register(function):
        TWINS[function.__name__] = Twin(function, arguments, ordered)

    return register


def furnish():
    for pk, erased_at in ((C, NOW), (B, None), (A, None)):
        Pool.objects.create(pk=pk, slug=f"p{pk}", title=AWKWARD, capacity=9, remaining=9)
        Lineup.objects.create(pk=pk, slug=f"l{pk}", title=AWKWARD)
        Pool.objects.filter(pk=C).update(family=B)
        Holder.objects.create(
            pk=pk, key=f"tg:{pk}", name="Old", username="old", erased_at=erased_at
        )
        CommandMark.objects.create(
            pk=pk, holder_id=pk, pool_id=C, date=5, chat_id=1, message_id=5, marked_at=NOW
        )
    Contact.objects.create(holder_id=A, chat_id=BIG, greeted=True)
    Contact.objects.create(holder_id=B, chat_id=2, bot_id=OTHER_BOT)
    for pk, pool, state, seconds in ((A, A, "held", 0), (B, A, "offered", 1), (C, B, "held", -1)):
        ends = NOW + timedelta(seconds=seconds)
        Claim.objects.create(pk=pk, pool_id=pool, holder_id=pk, state=state, expires_at=ends)
    for pk, more in ((A, {"key": "used"}), (B, {"settled_at": NOW}), (C, {"bot_id": OTHER_BOT})):
        message(pk=pk, **more).save()
    attempt(1, pk=A).save()
    SeenUpdate.objects.create(pk=A, update_id=BIG, bot_id=1, state="handled", answer=JSON)


def message(**more):
    return Message(chat_id=BIG, kind="reply", priority=1, params=JSON, **more)


def attempt(number, **more):
    return Attempt(message_id=A, number=number, chat_id=BIG, started_at=NOW, busy_until=NOW, **more)


def changed(model, **values):
    """Arguments that write all but the last of these values."""
    row = model.objects.get(pk=A)
    vars(row).update(values)
    return [[row], *list(values)[:-1]]


def save_each(rows, *fields):
    for row in rows:
        row.save(update_fields=fields or None)


for name, arguments in {
    "add_claims": lambda: [[Claim(pool_id=C, holder_id=pk, state="granted") for pk in (B, A)]],
    "add_events": lambda: [[Event(pool_id=A, kind="resized", actor=AWKWARD), Event(kind="banned")]],
    "add_attempts": lambda: [[attempt(3, seconds=0.25), attempt(2)]],
    "save_contacts": lambda: [[Contact(holder_id=pk, chat_id=5, blocked=True) for pk in (A, C)]],
    "save_claims": lambda: changed(Claim, state="expired", ended_at=NOW, price_stars=7),
    "save_messages": lambda: changed(Message, params={"a": AWKWARD}, key=None, error="Not saved"),
    "save_attempts": lambda: changed(Attempt, seconds=1.5, error=AWKWARD, status=500),
}.items():
    TWINS[name] = Twin(save_each, arguments, ordered=False)


@twin(
    lambda: [
        {
            "new": (AWKWARD * 20, "u" * 70),
            f"tg:{A}": ("", "x"),
            f"tg:{B}": ("B", ""),
            f"tg:{C}": ("C", "c"),
        }
    ]
)
def upsert_holders(names):
    holders = []
    for key, (name, username) in sorted(names.items()):
        values = {"name": name[:200], "username": username[:64]}
        holder, _ = Holder.objects.get_or_create(key=key, defaults=values)
        if name and not holder.erased_at:
            Holder.objects.filter(key=key).update(**values)
        holders.append(Holder.objects.get(key=key))
    return holders


@twin(lambda: [[C, A, 5]], ordered=True)
def lock_pools(ids):
    return Pool.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True)


@twin(lambda: [{f"p{A}", f"p{B}", AWKWARD}])
def pools_named(slugs):
    return Pool.objects.filter(slug__in=slugs)


@twin(lambda: [[A, C, 5]])
def claims_of(holder_ids):
    return Claim.objects.filter(holder__in=holder_ids)


@twin(lambda: [A, NOW])
def overdue_claims(pool_id, now):
    return Claim.objects.filter(pool=pool_id, state__in=Claim.TIMED, expires_at__lte=now)


def stocked():
    """Over a chunk of codes, two of them with one text."""
    values = [(B, AWKWARD), (A, AWKWARD), *((A, f"{number:04}") for number in range(1001))]
    Code.objects.bulk_create(Code(pool_id=pool, value=value) for pool, value in values)
    return list(Code.objects.order_by("-pk").values_list("pk", flat=True)[: len(values)])


@twin(lambda: stocked() and [[AWKWARD, "0007", "7", "absent"]])
def codes_valued(values):
    return Code.with_incoming.filter(value__in=values)


@twin(lambda: [stocked()[1:]])
def delete_codes(ids):
    Code.with_incoming.filter(pk__in=ids).delete()


@twin(lambda: [A, [AWKWARD, *(f"{number:04}" for number in range(1001))]])
def add_stock(pool_id, values):
    Code.objects.bulk_create(Code(pool_id=pool_id, value=value) for value in values)


@twin(
    lambda: [
        [
            Arrival(update, bot, "message", "handled", BIG, AWKWARD, 2, "keys: sold_out", JSON)
            for update, bot in ((BIG, 2), (BIG, 1), (3, 1))
        ]
    ]
)
def count_arrivals(arrivals):
    counted = []
    for arrival in sorted(arrivals):
        key = {"update_id": arrival.update_id, "bot_id": arrival.bot_id}
        seen, is_new = SeenUpdate.objects.get_or_create(**key, defaults=arrival._asdict())
        if not is_new:
            more = F("redeliveries") + arrival.redeliveries + 1
            SeenUpdate.objects.filter(**key).update(redeliveries=more)
            seen.refresh_from_db()
        counted.append((seen.update_id, seen.pk, seen.redeliveries, seen.answer))
    return counted


@twin(lambda: [[("ignored", AWKWARD, {"ok": AWKWARD}, A)]])
def save_outcomes(rows):
    for state, outcome, answer, pk in rows:
        SeenUpdate.objects.filter(pk=pk).update(state=state, outcome=outcome, answer=answer)


@twin(
    lambda: [[Mark(A, C, 5, 1, 5), Mark(B, C, 5, 2, 1), Mark(C, C, 5, 1, 6), Mark(B, A, 1, 1, 1)]]
)
def keep_newer_marks(marks):
    newer = set()
    for mark in marks:
        key = {"holder_id": mark.holder_id, "pool_id": mark.pool_id}
        old = CommandMark.objects.filter(**key).first()
        is_later_in_its_second = old and (
            old.chat_id != mark.chat_id or mark.message_id > old.message_id
        )
        if not old or mark.date > old.date or (mark.date == old.date and is_later_in_its_second):
            values = {**mark._asdict(), "marked_at": timezone.now()}
            CommandMark.objects.update_or_create(**key, defaults=values)
            newer.add(mark.holder_id)
    return newer


@twin(lambda: [[A, B, C]])
def contacts_of(holder_ids):
    return [each for each in Contact.objects.filter(pk__in=holder_ids) if is_this_bot(each.bot_id)]


@twin(lambda: [[message(key="used", error="Again"), message(key="new"), message(claim_id=A)]])
def add_messages(messages):
    Message.objects.bulk_create(messages, ignore_conflicts=True)


def in_every_state():
    Message.objects.filter(pk=A).update(state="unknown")
    Message.objects.filter(pk=B).update(state="sent", kind="post")
    Message.objects.filter(pk=C).update(state="sending")
    message(state="sent", created_at=NOW).save()
    return [[BIG, 5]]


@twin(in_every_state)
def unproved_messages(chat_ids):
    marked = Q(state="sent", kind="post", telegram_message_id=None)
    rows = Message.objects.filter(
        Q(state__in=["sending", "unknown"]) | marked, chat_id__in=chat_ids
    )
    return [each for each in rows if is_this_bot(each.bot_id)]


def several_lines():
    places = [(1, 4, "sent"), (1, 4, "queued"), (0, 9, "queued"), (-1, -1, "queued")] * 2
    for pk, (priority, line, state) in enumerate(places, 10 * A):
        Message.objects.create(
            pk=pk, chat_id=pk, priority=priority, line=line, state=state, created_at=NOW, due_at=NOW
        )
    return []


@twin(several_lines)
def heads_of_lines():
    queued = Message.objects.filter(state="queued").order_by("-pk")
    return list({(each.priority, each.line): each for each in queued}.values())


@twin(lambda: [[BIG, 5]])
def unsettled_messages(chat_ids):
    unsettled = Message.objects.filter(chat_id__in=chat_ids, settled_at=None)
    return [each for each in unsettled if is_this_bot(each.bot_id)]


@twin(lambda: [[B, A]])
def lock_lone_pools(ids):
    pools = Pool.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True)
    return [] if any(pool.family for pool in pools) else pools


@twin(lambda: [[C, A]])
def lock_families(pool_ids):
    families = Pool.objects.filter(pk__in=pool_ids).values("family")
    return Lineup.objects.filter(pk__in=families).order_by("pk").select_for_update(no_key=True)


@twin(lambda: [[A, B]])
def lineups_numbered(ids):
    return Lineup.objects.filter(pk__in=ids)


@twin(lambda: [A, [A, C]])
def claims_in(pool_id, holder_ids):
    return Claim.objects.filter(pool=pool_id, holder__in=holder_ids)


@twin(lambda: [{"new": (AWKWARD * 20, "u" * 70), f"tg:{A}": ("A", "a")}, {"new": "de"}])
def add_holders(names, languages):
    new = [key for key in names if not Holder.objects.filter(key=key).exists()]
    for key in new:
        name, username = names[key]
        values = {"name": name[:200], "username": username[:64], "app_language": languages[key]}
        Holder.objects.create(key=key, **values)
    return new


@twin(lambda: [[(Mark(C, A, 7, BIG, 8), JSON)]])
def add_first_commands(commands):
    for mark, params in commands:
        Contact.objects.create(
            holder_id=mark.holder_id, chat_id=mark.chat_id, blocked_date=mark.date
        )
        CommandMark.objects.create(**mark._asdict(), marked_at=NOW)
        enqueue_one(Message(chat_id=mark.chat_id, kind="reply", line=mark.pool_id, params=params))


@twin(lambda: [Contact, [{"holder_id": pk, "chat_id": 5} for pk in (A, C)]])
def add_unless_there(model, rows):
    model.objects.bulk_create([model(**row) for row in rows], ignore_conflicts=True)


@twin(lambda: changed(Pool, entries=3, tickets_issued=4, title="Not saved")[0])
def save_entries(pool):
    pool.save(update_fields=["entries", "tickets_issued"])
