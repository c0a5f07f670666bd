import pytest
from django.core.management import CommandError, call_command

from pools.admin.display import page_of
from pools.api.serializers import PoolChangeSerializer
from pools.lifecycle import change_pool, create_pool
from pools.models import Pool
from tests.config.accounts import logged_in
from tests.pools.admin.pages import submit

NAME = "a_name_that_is_as_long_as_can_be"
INVITE = "https://t.me/+AbCd"


def test_the_command_takes_a_link(db):
    with pytest.raises(CommandError, match="invite link"):
        call_command("createpool", "keys", "--capacity=1", f"--require-chat={INVITE}")
    call_command("createpool", "keys", "--capacity=1", "--require-chat=t.me/c/1234567890/7")
    assert Pool.objects.get().required_chat == "-1001234567890"


def test_the_form_takes_a_link(db):
    olga, pool = logged_in("olga", "Operator"), create_pool("keys", "test")
    assert "invite link" in submit(olga, page_of(pool), required_chat=INVITE).text
    submit(olga, page_of(pool), required_chat=f"https://t.me/{NAME}")
    assert Pool.objects.get().required_chat == f"@{NAME}"


def test_a_change_by_the_api_takes_a_link(db):
    refused = PoolChangeSerializer(data={"required_chat": INVITE}, partial=True)
    assert not refused.is_valid()
    assert "invite link" in refused.errors["required_chat"][0]
    change = PoolChangeSerializer(data={"required_chat": f"https://t.me/{NAME}"}, partial=True)
    assert change.is_valid()
    change_pool(create_pool("keys", "test"), "test", **change.validated_data)
    assert Pool.objects.get().required_chat == f"@{NAME}"
