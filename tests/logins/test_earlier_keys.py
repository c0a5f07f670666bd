import logging
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from config.deployment.agreement import join_deployment, require_agreement
from config.logs import RedactingFormatter
from pools.lifecycle import create_pool
from pools.models import ApiKey, Claim
from tests.hosts.rig import adopt
from tests.logins.rig import is_in


def change_key(settings, *earlier):
    adopt(
        settings, ["SECRET_KEY"], SECRET_KEY="the new key", SECRET_KEY_FALLBACKS=" , ".join(earlier)
    )


def test_logins_and_invoices_outlast_a_change_of_key(dibs, laptop, phone, settings):
    create_pool("paid", "command", capacity=1, price_stars=5)
    buyer = dibs.telegram.person(7)
    invoice = dibs.say(buyer, "/claim paid")[-1]
    change_key(settings, "an older key", settings.SECRET_KEY)
    dibs.post(buyer.charge(invoice, deliver=False))
    assert Claim.objects.get().state == "granted"
    assert is_in(laptop)
    change_key(settings)
    assert is_in(laptop)


def test_the_first_process_with_the_new_key_shuts_out_those_with_the_old(db, settings):
    join_deployment()
    old = settings.SECRET_KEY
    change_key(settings, "a stranger's key")
    with pytest.raises(CommandError, match="SECRET_KEY_FALLBACKS"):
        join_deployment()
    change_key(settings, old)
    require_agreement("SECRET_KEY")
    join_deployment()
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = old, []
    with pytest.raises(CommandError, match="disagree on SECRET_KEY"):
        join_deployment()


def test_an_earlier_key_excuses_no_other_secret_and_stays_out_of_logs(db, settings):
    join_deployment()
    change_key(settings, old := settings.SECRET_KEY)
    settings.TELEGRAM_WEBHOOK_SECRET = "another"
    with pytest.raises(CommandError, match="disagree on TELEGRAM_WEBHOOK_SECRET"):
        join_deployment()
    assert RedactingFormatter().format(logging.makeLogRecord({"msg": old})) == "[hidden]"


def test_a_form_that_was_sent_under_the_old_key_does_not_act_again(laptop, settings):
    form = {"name": "shop", "_once": "token"}
    laptop.post("/admin/pools/apikey/add/", form)
    change_key(settings, settings.SECRET_KEY)
    assert laptop.post("/admin/pools/apikey/add/", form).status_code == 302
    assert ApiKey.objects.count() == 1


def test_rotating_to_a_key_with_a_fallback_warns_of_no_loss(db, settings):
    join_deployment()
    change_key(settings, settings.SECRET_KEY)
    call_command("rotatesecrets", stdout=(output := StringIO()))
    assert "SECRET_KEY is changed. Logins and invoices stay valid" in output.getvalue()
