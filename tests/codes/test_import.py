from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile

from pools.codes import forms as importing
from pools.kit.tables import options
from pools.kit.tables.options import PREVIEW_LASTS
from pools.lifecycle import change_pool
from tests.codes.test_file_workbooks import FILTERED
from tests.config.accounts import told
from tests.pools.admin.conftest import ann as ann
from tests.pools.admin.pages import Fields, under
from tests.pools.rig import ACTOR, counts, make_pool

AS_SAVED = b"\xef\xbb\xbfcode\r\n00123\r\n AB-1 \r\n\r\nAB-1\r\n"


def preview(client, pool, content=None, name="codes.csv", **fields):
    if content is not None:
        fields["file"] = SimpleUploadedFile(name, content)
    return client.post(under(pool, "import/"), fields)


def confirm(client, pool, previewed):
    return told(client.post(under(pool, "import/"), Fields(previewed.text).values))


def values(pool):
    return list(pool.codes.order_by("pk").values_list("value", flat=True))


def test_a_file_is_previewed_then_added_once(ann):
    pool = make_pool(0)
    first = preview(ann, pool, AS_SAVED)
    assert (first.context["trial"].added, first.context["duplicates"]) == (2, 1)
    assert values(pool) == []
    assert confirm(ann, pool, first) == "Codes added: 2."
    assert "imported already" in confirm(ann, pool, first)

    second = preview(ann, pool, AS_SAVED)
    assert "nothing to add" in second.text
    assert "ticket" not in Fields(second.text).values
    assert (values(pool), counts(pool)) == (["00123", "AB-1"], (2, 2))


def test_the_preview_names_rejected_lines_and_codes_of_other_pools(ann):
    make_pool(slug="other", codes=["A-1"])
    page = preview(ann, make_pool(0), pasted=f"A-1\nB 2\n{'x' * 300}").text
    assert "Left out, because another pool has them: 1." in page
    assert "Line 3: The code is longer" in page
    assert "Codes with a space inside: 1." in page


def test_the_options_reach_the_reader(ann):
    pool = make_pool(0)
    content = "один;Ж-1\nдва;Ж-2".encode("cp1251")
    confirm(ann, pool, preview(ann, pool, content, column="2", header="no", encoding="cp1251"))
    assert values(pool) == ["Ж-1", "Ж-2"]


def test_hidden_rows_are_asked_about_and_the_file_is_kept_for_the_answer(ann):
    pool = make_pool(0)
    asked = preview(ann, pool, FILTERED.read_bytes(), name="keys.xlsx")
    assert "hidden, by a filter or by hand: 3-4, 6" in asked.text
    answer = {"kept": Fields(asked.text).values["kept"], "hidden": "skip"}
    confirm(ann, pool, preview(ann, pool, **answer))
    assert values(pool) == ["LO-1001", "LO-1004", "LO-1006"]


@pytest.mark.once
@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"pasted": " \n"}, "Paste codes or choose a file."),
        ({"pasted": "A-1", "content": b"B-2"}, "not both"),
        ({"content": b""}, "empty"),
        ({"pasted": "x" * 300}, "No line holds a usable code. Line 1"),
        ({"content": b"\xc6-1"}, "Save it as UTF-8"),
        ({"content": b"A-1", "sheet": "Keys"}, "Only an xlsx file has sheets"),
        ({"content": b"%PDF", "name": "keys.pdf"}, ".pdf file cannot be read"),
    ],
)
def test_unusable_input_is_refused_with_its_cause(ann, given, words):
    response = preview(ann, make_pool(0), **given)
    assert words in str(response.context["form"].errors)


def test_a_file_over_the_limit_is_refused_unread(ann, monkeypatch):
    monkeypatch.setattr(options, "MAX_BYTES", 4)
    monkeypatch.delattr(importing, "read_usable_codes")
    assert (
        "over the limit" in preview(ann, make_pool(0), b"AB-12").context["form"].errors["file"][0]
    )


def test_plain_slots_refuse_codes_at_either_step(ann):
    pool = make_pool(0)
    previewed = preview(ann, pool, pasted="A-1")
    change_pool(pool, ACTOR, capacity=3)
    assert "plain slots" in confirm(ann, pool, previewed)
    assert "plain slots" in preview(ann, pool, pasted="A-1").text
    change_pool(pool, ACTOR, capacity=0)
    assert confirm(ann, pool, previewed) == "Codes added: 1."


def test_a_preview_is_for_one_pool_and_does_not_linger(ann, time_machine):
    pool, other = make_pool(0), make_pool(0, "other")
    previewed = preview(ann, pool, pasted="A-1")
    assert "expired" in confirm(ann, other, previewed)
    time_machine.move_to(PREVIEW_LASTS + timedelta(minutes=1))
    assert "expired" in confirm(ann, pool, previewed)
    preview(ann, pool, pasted="B-2")
    assert not Session.objects.filter(pk=previewed.context["ticket"]).exists()


def test_codes_of_another_pool_are_added_only_by_their_own_button(ann):
    make_pool(slug="other", codes=["A-1"])
    pool = make_pool(0)
    said = confirm(ann, pool, preview(ann, pool, pasted="A-1\nA-2"))
    assert said == "Codes added: 1. Left out, because another pool has them: 1."
    page = preview(ann, pool, pasted="A-1\nA-2").text
    assert "Add 1, with those of other pools" in page
    ann.post(under(pool, "import/"), {**Fields(page).values, "allow_shared": "1"})
    assert values(pool) == ["A-2", "A-1"]
