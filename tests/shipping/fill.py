"""A script for `dibs shell`: data of every kind, with the values that a copy most easily spoils."""

import io
import json
from datetime import timedelta

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission, User
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone
from PIL import Image

from bot.broadcasts import running as broadcasts
from bot.inbox.intake import Intake
from bot.models import BotProfile, Message, SupportTexts
from bot.outbox.sender import Sender
from bot.posts import publishing
from bot.sandbox import Sandbox
from bot.telegram.updates import parse_update
from config.deployment import background
from config.deployment.agreement import join_deployment
from pools.api import keys
from pools.claiming import claim_slot
from pools.draws import awarding, running, sealing
from pools.draws.models import Draw
from pools.lifecycle import create_pool
from pools.models import ApiKey
from pools.payments.charges import Charge, record_payment
from pools.posts import photos
from pools.posts.designs import change_design

AWKWARD = 'Zoë 🎟 \\N \\\\ "quoted"\ttab\r\nline'

join_deployment()
pool = create_pool("keys", "command", codes=["007", "1e3", "\\N"], description=AWKWARD)
create_pool("paid", "command", capacity=1, price_stars=5, waitlist=True)
BotProfile.objects.create(
    pk=4242, username="dibs_bot", webhook={"url": "", "nested": [1.5, None, 2**53 + 1]}
)
intake, telegram = Intake(), Sandbox()
for number in (1, 2**40):
    person = telegram.person(number, AWKWARD)
    for text in ("/claim keys", "/claim paid"):
        intake.submit(parse_update(json.dumps(person.say(text)).encode())).result()
intake.close()
record_payment(Charge("charge", "tg:1", 5, "XTR", timezone.now(), None), "command")
settings.DIBS_BEACON_KEY = telegram.beacon.key
closes_at = timezone.now() + timedelta(days=1)
giveaway = create_pool("giveaway", "command", capacity=1, is_draw=True, closes_at=closes_at)
for customer in ("ann", "bob"):
    claim_slot(giveaway, customer, "command")
sealing.seal(sealing.close_now(giveaway, "command"))
draw = Draw.objects.get()
awarding.rank(draw, telegram.beacon.signature(draw.round))
while running.step(draw.pk):
    pass
Image.effect_noise((64, 64), 100).save(noise := io.BytesIO(), "PNG")
change_design(pool, "command", photo_id=photos.store(io.BytesIO(noise.getvalue())), text=AWKWARD)
publishing.announce(pool, -1001000000001, "command")
broadcasts.start(broadcasts.save_draft("news", "<b>Hello</b>", "command"))
background.sweep()
sender = Sender()
sender.step()
sender.finish()
# As pruning does. Its id must not be given again.
Message.objects.create(pk=1000, chat_id=1, kind="reply", priority=1).delete()
SupportTexts.objects.create(terms=AWKWARD)
keys.issue(ApiKey(name="shop"))

user = User.objects.create_user("op")
helpers = Group.objects.create(name="Helpers")
helpers.permissions.set(Permission.objects.filter(codename="view_pool"))
user.groups.set([helpers, Group.objects.get(name="Viewer")])
user.user_permissions.set(Permission.objects.filter(codename="reveal_code"))
LogEntry.objects.log_actions(user.pk, [pool], 1)
# Saving this through the ORM would stamp it with the time of the copy.
AccessAttempt.objects.create(username="op", ip_address="::1", failures_since_start=1)
SessionStore().create()
