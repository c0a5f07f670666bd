from functools import partial

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User

from config.console.factor import devices
from pools.errors import Refused
from tests.config.accounts import PASSWORD, account, read
from tests.logins.rig import SET_UP, STEP, Phone, by_code, by_password, codes_on, enrol, is_in
from tests.races.conftest import race  # noqa: F401

HOME = "/admin/second-factor/"
CODES, RENEW, TURN_OFF = f"{HOME}codes/", f"{HOME}codes/renew/", f"{HOME}turn-off/"


def test_a_login_asks_for_the_code_and_goes_on_to_the_page_that_was_wanted(phone):
    client, wanted = by_password(), "/admin/pools/pool/?o=1"
    step, _ = client.get(wanted, follow=True).redirect_chain[-1]
    before = client.session.session_key
    assert client.post(step, {"code": phone.code()}).url == wanted
    assert is_in(client) and client.session.session_key != before
    assert client.post(step, {"code": phone.code()}).url == wanted


@pytest.mark.parametrize("elsewhere", ["//example.com/", "https://example.com/", "/\\example.com"])
def test_it_goes_on_to_no_other_site(phone, elsewhere):
    assert by_password().post(f"{STEP}?next={elsewhere}", {"code": phone.code()}).url == "/admin/"


def test_setting_it_up_shuts_out_the_other_sessions(laptop):
    other = by_password()
    assert is_in(other)
    enrol(laptop)
    assert is_in(laptop) and not is_in(other)


def test_it_is_not_on_until_the_code_and_the_password_are_right(laptop):
    phone = Phone.reading(laptop.get(SET_UP))
    for code, password, why in [
        (phone.wrong_code(), PASSWORD, "not the code"),
        ("²²²²²x", PASSWORD, "not the code"),
        (phone.code(), "guess", "not your password"),
    ]:
        page = laptop.post(SET_UP, {"code": code, "password": password})
        assert why in page.text and Phone.reading(page).key == phone.key
    assert is_in(by_password())


def test_each_session_is_shown_its_own_key(laptop):
    assert Phone.reading(laptop.get(SET_UP)).key != Phone.reading(by_password().get(SET_UP)).key


def test_a_code_works_once_even_the_one_that_set_it_up(laptop, clock):
    phone = enrol(laptop)
    assert not is_in(by_code(phone.code()))
    clock.shift(30)
    assert [is_in(by_code(phone.code())) for _ in "12"] == [True, False]


@pytest.mark.parametrize(("ahead", "passes"), [(-60, 0), (-30, 1), (30, 1), (60, 0)])
def test_a_clock_may_be_half_a_minute_out(phone, ahead, passes):
    assert is_in(by_code(phone.code(ahead))) == passes


def test_codes_are_read_as_people_type_them(phone, clock):
    for digits in ("0123456789", "۰۱۲۳۴۵۶۷۸۹", "０１２３４５６７８９"):
        code = phone.code().translate(str.maketrans("0123456789", digits))
        assert is_in(by_code(f" {code[:3]}\u00a0{code[3:]} "))
        clock.shift(30)
    first, second, *_ = phone.backup_codes
    assert is_in(by_code(first.upper())) and is_in(by_code(second.replace("-", " ")))
    assert "six digits from your app" in by_password().post(STEP, {"code": "12345"}).text


def test_a_backup_code_works_once_and_only_for_its_owner(phone, clock):
    account("bob", "Operator")
    enrol(by_password("bob"))
    code = phone.backup_codes[0]
    assert not is_in(by_code(code, "bob"))
    assert "9 backup codes left" in read(by_code(code), "/admin/")
    assert not is_in(by_code(code))


def test_wrong_codes_double_a_pause_that_no_new_login_ends(phone, clock):
    for pause in (1, 2, 4, 8):
        assert "is wrong" in by_password().post(STEP, {"code": phone.wrong_code()}).text
        assert f"Try again in {pause} s" in by_password().post(STEP, {"code": phone.code()}).text
        clock.shift(pause)
    by_code(phone.wrong_code())
    assert "5 wrong codes were tried" in read(by_code(phone.backup_codes[0]), "/admin/")
    assert is_in(by_code(phone.code()))


@pytest.mark.parametrize("kind", ["app", "backup"])
def test_one_code_sent_seven_times_at_once_passes_once(race, ann, kind):  # noqa: F811
    phone = enrol(by_password())

    def passes(code):
        try:
            return bool(devices.check(ann, code))
        except Refused:
            return False

    code = phone.code(30) if kind == "app" else phone.backup_codes[0]
    assert sum(race(*[partial(passes, code)] * 7)) == 1


def test_the_backup_codes_survive_a_reload_and_are_then_gone(laptop, phone, clock):
    assert codes_on(laptop.get(CODES)) == phone.backup_codes
    assert len(set(phone.backup_codes)) == 10
    assert by_code(phone.code()).get(CODES).url == HOME
    laptop.post(CODES)
    assert laptop.get(CODES).url == HOME
    laptop.post(RENEW, {"password": PASSWORD})
    clock.shift(16 * 60)
    assert laptop.get(CODES).url == HOME


def test_new_backup_codes_replace_the_old_and_log_nobody_out(laptop, phone):
    by_backup = by_code(phone.backup_codes[0])
    fresh = codes_on(laptop.post(RENEW, {"password": PASSWORD}, follow=True))
    assert is_in(by_backup) and is_in(by_code(fresh[0]))
    assert not is_in(by_code(phone.backup_codes[1]))


def test_moving_to_another_phone_ends_all_that_the_old_one_had(laptop, phone, clock):
    on_the_old_phone = by_code(phone.code())
    new = enrol(laptop)
    clock.shift(30)
    assert is_in(laptop) and is_in(by_code(new.code()))
    assert not is_in(on_the_old_phone)
    assert not is_in(by_code(phone.code())) and not is_in(by_code(phone.backup_codes[0]))


def test_turning_it_off_takes_the_password_and_guesses_lock_out(laptop, phone, clock):
    guesses = [laptop.post(TURN_OFF, {"password": "guess"}).status_code for _ in range(5)]
    assert guesses == [200, 200, 200, 200, 429]
    clock.shift(16 * 60)
    assert not is_in(by_password())
    laptop.post(TURN_OFF, {"password": PASSWORD})
    assert is_in(laptop) and is_in(by_password())
    history = LogEntry.objects.order_by("pk").values_list("change_message", flat=True)
    assert list(history) == ["The second factor is set up.", "The second factor is turned off."]


def test_a_new_password_keeps_this_session_and_the_factor(laptop, phone):
    new = {"old_password": PASSWORD, "new_password1": "x9" * 8, "new_password2": "x9" * 8}
    assert laptop.post("/admin/password_change/", new).status_code == 302
    assert is_in(laptop) and not is_in(by_password(password="x9" * 8))


def test_when_required_it_is_set_up_at_the_login_and_stays_on(laptop, settings):
    settings.REQUIRE_2FA = True
    page = laptop.get("/admin/pools/pool/", follow=True)
    assert "Every account here needs" in page.text
    enrol(laptop, step := page.redirect_chain[-1][0])
    assert laptop.post(CODES + step.removeprefix(STEP)).url == "/admin/pools/pool/"
    laptop.post(TURN_OFF, {"password": PASSWORD})
    assert is_in(laptop) and "Turn off" not in read(laptop, HOME)


def test_a_password_alone_cannot_put_another_phone_in_its_place(laptop, ann, settings):
    settings.REQUIRE_2FA = True
    late = by_password()
    theirs = Phone.reading(late.get(STEP))
    enrol(laptop, STEP)
    for path in (STEP, SET_UP):
        late.post(path, {"code": theirs.code(), "password": PASSWORD})
    assert is_in(laptop) and not is_in(late)
    with pytest.raises(Refused, match="another window"):
        devices.enrol(ann, theirs.key.hex(), theirs.code(), replacing=None)


def test_the_second_step_can_be_left_and_is_shut_to_a_closed_account(phone):
    leaving, waiting = by_password(), by_password()
    leaving.post("/admin/login/cancel/")
    assert leaving.get("/admin/login/").status_code == 200
    User.objects.update(is_active=False)
    assert waiting.post(STEP, {"code": phone.code()}).url == "/admin/login/"


def test_no_page_shows_one_operator_anothers_secret(admin_client, phone):
    for app in ("otp_totp/totpdevice", "otp_static/staticdevice"):
        assert admin_client.get(f"/admin/{app}/").status_code == 404
