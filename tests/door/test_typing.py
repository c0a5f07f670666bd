"""What is typed at the door: names in any style, and passes under any keyboard layout."""

import pytest

from pools.door import passes
from pools.door.guests import find_guests
from tests.door.conftest import doorkeeper, guest
from tests.pools.rig import cancel

US = "1234567890-QWERTYUIOPASDFGHJKLZXCVBNM"
# What the same keys give under other layouts.
LAYOUTS = {
    "ru": "1234567890-ЙЦУКЕНГШЩЗФЫВАПРОЛДЯЧСМИТЬ",
    "uk": "1234567890-ЙЦУКЕНГШЩЗФІВАПРОЛДЯЧСМИТЬ",
    "de": "1234567890ßQWERTZUIOPASDFGHJKLYXCVBNM",
    "ch": "1234567890'QWERTZUIOPASDFGHJKLYXCVBNM",
    "es": "1234567890'QWERTYUIOPASDFGHJKLZXCVBNM",
    "fr": "&é\"'(-è_çà)AZERTYUIOPQSDFGHJKLWXCVBN?",
    "be": "&é\"'(§è!çà)AZERTYUIOPQSDFGHJKLWXCVBN?",
}
CZECH = "+ěščřžýáíé=QWERTZUIOPASDFGHJKLYXCVBNM"


def under(layout, text):
    return text.translate(str.maketrans(US, layout))


@pytest.mark.parametrize("signature", ["0123456789ABCDEF", "GHJKMNPQRSTVWXYZ"])
def test_a_scanner_under_another_layout_is_understood(event, monkeypatch, signature):
    monkeypatch.setattr(passes, "_signature", lambda *_: signature)
    text = passes.pass_of(claim := guest(event, 1))
    read = {name: passes.claim_with(under(keys, text)) for name, keys in LAYOUTS.items()}
    assert read == dict.fromkeys(LAYOUTS, claim)


def test_enter_gives_every_pass_a_verdict_and_a_name_none(event):
    text, door = passes.pass_of(guest(event, 1, "P2 Jean-Luc")), doorkeeper("dora", event)

    def enter(typed):
        return door.post("/admin/door/meetup/enter/", {"text": typed}).text

    for typed in (text[:-1], text[1:], text[:7], under(LAYOUTS["ru"], text)[:-1]):
        assert "is-bad" in enter(typed)
    assert "keyboard" not in enter(text[:-1])
    assert "switch the keyboard" in enter(under(CZECH, text))
    for typed, answer in {"p2 jean-luc": "Let in</button>", "Nobody": "Nobody on the list"}.items():
        assert (answer in enter(typed), "Ready" in enter(typed)) == (True, True)
    assert "is-good" in enter(under(LAYOUTS["fr"], text))


def test_a_name_is_found_whatever_its_letters_look_like(event):
    typed_for = {
        "𝓜𝓲𝓪": "mia",
        "ʟᴇɴᴀ": "lena",
        "🅾🅻🅰": "Ola",
        "علي كريمي": "علی کریمی",
        "مهدی": "مهدي",
        "فاطمة": "فاطمه",
        "محمـــد رضا": "محمدرضا",
        "Марʼяна": "мар'яна",
        "D'Arcy": "dʼarcy",
        "Anne Marie": "anne-marie",
    }
    for number, name in enumerate(typed_for, 1):
        guest(event, number, name)
    for name, typed in typed_for.items():
        assert [claim.holder.name for claim in find_guests(event, typed)] == [name]


def test_a_guest_who_cancelled_is_found_once_with_their_state(event):
    for number, name in enumerate(["Mia A", "Mia B"], 1):
        guest(event, number, name)
        cancel(event, number)
    guest(event, 2, "Mia B")
    found = [(claim.holder.name, claim.state) for claim in find_guests(event, "mia")]
    assert found == [("Mia B", "granted"), ("Mia A", "released")]
    page = doorkeeper("dora", event).post("/admin/door/meetup/search/", {"text": "mia"}).text
    assert (page.count("Cancelled or released"), page.count("Let in")) == (1, 1)
