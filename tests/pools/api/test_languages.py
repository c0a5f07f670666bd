import pytest
from django.core.management import CommandError, call_command

from pools.models import Holder, Pool
from tests.config.accounts import logged_in, read
from tests.pools.api.caller import Caller, error_of

GERMAN = {"de": {"title": "Konzert", "description": "Laut."}}


def test_a_pools_translations_are_set_and_replaced_whole(api):
    made = api.create(language="de", translations=GERMAN)
    assert (made["language"], made["translations"]) == ("de", GERMAN)
    assert api.change(title="Gig").json()["translations"] == GERMAN
    changed = api.change(language="", translations={"es": {"title": " Bolo "}, "fa": {"title": ""}})
    assert changed.json() == api.pool()
    assert (api.pool()["language"], api.pool()["translations"]) == ("", {"es": {"title": "Bolo"}})


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"language": "ja"}, "not a valid choice"),
        ({"translations": {"ja": {"title": "x"}}}, "does not speak ja"),
        ({"translations": {"pt": {"title": "x"}}}, "Write pt as pt-br"),
        ({"translations": {"de": {"titel": "x"}}}, "Give an object"),
        ({"translations": []}, "Give an object"),
        ({"translations": {"de": {"title": "x" * 101}}}, "over 100 characters"),
        ({"translations": {"de": {"title": "a\0"}}}, "must be text"),
        ({"translations": {"de": {"title": {"a": 1}}}}, "nested"),
    ],
)
def test_a_bad_translation_changes_nothing(api, fields, cause):
    made = api.create(translations=GERMAN)
    assert cause in error_of(api.change(**fields), 400, "invalid")["message"]
    assert api.pool() == made


def test_createpool_takes_them(db):
    flags = ["--language", "pt_BR", "--translated-title", "DE", "Konzert"]
    flags += ["--translated-description", "de", "Laut."]
    call_command("createpool", "gig", "--capacity=1", *flags)
    with pytest.raises(CommandError, match="does not speak ja"):
        call_command("createpool", "two", "--capacity=1", "--translated-title", "ja", "x")
    assert Pool.objects.values_list("language", "translations").get() == ("pt-br", GERMAN)


def test_a_persons_language_is_set_read_and_shown(api):
    operator = logged_in("ann", "Operator")

    def choose(language, key="tg:7", caller=api):
        return caller.send("PATCH", f"holders/{key}/", {"language": language})

    def page():
        return read(operator, f"/admin/pools/holder/{Holder.objects.get().pk}/change/")

    error_of(api.get("holders/tg:7/"), 404, "not_found")
    assert choose("de").json() == {
        "holder": "tg:7",
        "language": "de",
        "app_language": "",
        "reads": "de",
    }
    Holder.objects.update(app_language="uk")
    assert "Gets German, by choice" in page()
    assert choose("").json()["reads"] == "uk"
    assert "Gets Ukrainian, like their app" in page()

    error_of(choose("ja"), 400, "invalid")
    assert "Only a Telegram user" in error_of(choose("de", "ann"), 404, "not_found")["message"]
    assert choose("de", caller=Caller("reader", read_only=True)).status_code == 403
    assert api.get("holders/tg:7/").json()["language"] == ""
