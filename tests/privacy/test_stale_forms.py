"""No form saves over a change that it has not seen, or drops a value and says that it saved."""

import pytest
from django import forms
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.test import Client, RequestFactory

from bot.models import Wording
from config.console.accounts import CheckedForm
from pools import operating
from pools.door.staff import doorkeepers_of
from pools.kit.stale import StaleAwareForm
from pools.models.questions import from_lines
from pools.questions.answering import set_answers
from pools.stock import add_codes
from pools.webhooks import endpoints
from tests.config.accounts import account, logged_in
from tests.door.conftest import make_event
from tests.pools.admin.pages import Fields, fields, submit, under
from tests.pools.rig import ACTOR, ask, fresh, make_pool

# Every other form must be a StaleAwareForm or an operation's, which have the guard by themselves.
NEED_NO_GUARD = {
    "It makes something new.": "NewKeyForm GatherForm OptionForm TimeSlotsForm "
    "TableForm SubscribersForm ImportForm NewUserForm WhereForm RemarkForm",
    "It acts only on what is ticked, and refuses a row that has moved on.": "DecisionForm",
    "It changes nothing.": "ScopeForm CodeForm PasswordForm EnrolmentForm",
    "Its page has a guard of its own, which is tested below.": "WordingForm "
    "CheckedForm UserForm LimitForm",
}
CONFLICT = "while you had the page open"


def subclasses(cls):
    return {each for sub in cls.__subclasses__() for each in (sub, *subclasses(sub))}


@pytest.fixture
def olga(audited):
    return logged_in("olga", "Operator")


@pytest.fixture
def root(db):
    client = Client()
    client.force_login(User.objects.create_superuser("root"))
    return client


def refused(client, path, page, **typed):
    """Send a page that has gone stale. Returns its text, and what saving again would send."""
    response = client.post(path, page | typed)
    assert response.status_code == 200
    return response.text, Fields(response.text).values


@pytest.mark.once
def test_every_form_has_the_guard_or_needs_none(db):
    pages = admin.site.pages()
    used = {spec.form for page in pages for spec in page.operations.values() if spec.form}
    guarded = {base for form in used | subclasses(StaleAwareForm) for base in form.__mro__}
    ours = {
        f
        for f in subclasses(forms.BaseForm)
        if f.__module__.startswith(("bot.", "config.", "pools."))
    }
    unguarded = {form.__name__ for form in ours - guarded if not issubclass(form, CheckedForm)}
    assert unguarded <= set(" ".join(NEED_NO_GUARD.values()).split())

    request = RequestFactory().get("/")
    request.user = User(is_superuser=True)
    for page in pages:
        if page.has_change_permission(request):
            form = page.get_form(request, page.model(pk=1), change=True)
            assert issubclass(form, StaleAwareForm | CheckedForm), page


def test_a_capacity_that_an_import_has_taken_over_is_not_dropped_in_silence(olga):
    pool = make_pool(0)
    page = fields(olga, path := under(pool, "change/"))
    add_codes(pool, ["A", "B"], ACTOR)
    text, again = refused(olga, path, page, capacity="50", title="New")
    assert "“capacity” can no longer be set here" in text
    assert fresh(pool).title == "drop"
    assert olga.post(path, again).status_code == 302
    assert (fresh(pool).title, fresh(pool).capacity) == ("New", 2)


def test_a_party_that_has_changed_is_shown_before_it_is_replaced(olga):
    claim = ask(make_pool(9, max_party=5), 1).claim
    page = fields(olga, path := under(claim, "do/resize/"))
    operating.resize_party(claim, 3, ACTOR)
    text, again = refused(olga, path, page)
    assert "changed this to “3”" in text and again["party"] == "3"
    text, again = refused(olga, path, page, party="2")
    assert CONFLICT in text and fresh(claim).party == 3
    olga.post(path, again)
    assert fresh(claim).party == 2


def test_a_doorkeeper_that_someone_else_has_added_is_not_removed(olga):
    pool, (dan, dora) = make_event(), (account(name, "Door") for name in ("dan", "dora"))
    page = fields(olga, path := under(pool, "do/choose_doorkeepers/"))
    submit(olga, path, doorkeepers=dan.pk)
    text, _ = refused(olga, path, page, doorkeepers=dora.pk)
    assert "changed this to “dan”" in text
    assert list(doorkeepers_of(pool)) == [dan]


def test_an_answer_that_the_person_has_corrected_is_not_replaced_unseen(olga):
    claim = ask(make_pool(questions=from_lines(["Diet?"])), 1).claim
    page = fields(olga, path := under(claim, "do/change_answers/"))
    (name,) = [name for name in page if name.startswith("answer_")]
    set_answers(claim, {"Diet?": "Vegan"}, "holder")
    text, again = refused(olga, path, page, **{name: "None"})
    assert "“Vegan”" in text
    olga.post(path, again)
    assert claim.answers.get().text == "None"


def test_an_endpoint(olga):
    endpoint = endpoints.add("https://example.org/hook", name="Shop")
    page = fields(olga, path := under(endpoint, "do/edit/"))
    endpoints.change(endpoint, name="Theirs")
    assert "“Theirs”" in refused(olga, path, page, name="Mine")[0]
    assert fresh(endpoint).name == "Theirs"


def test_a_stale_page_does_not_reopen_an_account_or_rename_a_group(root):
    user, group = account("olga"), Group.objects.create(name="Team")
    page = fields(root, path := f"/admin/auth/user/{user.pk}/change/")
    User.objects.filter(pk=user.pk).update(is_active=False)
    text, again = refused(root, path, page, email="olga@example.org")
    assert CONFLICT in text
    assert root.post(path, again).status_code == 302
    assert (fresh(user).is_active, fresh(user).email) == (False, "olga@example.org")

    page = fields(root, path := f"/admin/auth/group/{group.pk}/change/")
    Group.objects.filter(pk=group.pk).update(name="Crew")
    assert "“Crew”" in refused(root, path, page)[0]


def test_a_text_that_someone_else_has_reworded_is_not_reset_unseen(olga):
    page = fields(olga, path := "/admin/bot/wording/text/payments.wrong_order/")
    submit(olga, path, other="Theirs: {price}")
    assert CONFLICT in refused(olga, path, page, reset="1")[0]
    assert Wording.objects.get().forms == {"other": "Theirs: {price}"}
