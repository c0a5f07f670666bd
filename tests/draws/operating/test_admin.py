import re

from pools.admin.display import page_of
from pools.draws.models import Draw
from pools.draws.panels import _entries_over_time
from pools.lifecycle import create_pool
from pools.models import Event, Pool
from tests.config.accounts import logged_in, read
from tests.pools.admin.pages import fields, listed, operate, submit, under

ADD = "/admin/pools/pool/add/"
NEW = {"title": "Prize", "slug": "prize", "capacity": "2", "closes_at": "2099-01-01T18:00"}


def errors(response):
    assert response.status_code == 200
    return dict(response.context["adminform"].form.errors)


def test_the_form_saves_only_what_applies_to_the_chosen_kind(giveaways, ann):
    both = NEW | {"waitlist": "on", "price_stars": "5", "collect_seconds": "600"}
    assert list(errors(submit(ann, ADD, **both | {"kind": "giveaway", "closes_at": ""}))) == [
        "closes_at"
    ]
    assert submit(ann, ADD, **both, kind="giveaway").status_code == 302
    saved = Pool.objects.values_list("is_draw", "waitlist", "price_stars", "collect_seconds")
    assert list(saved.all()) == [(True, False, 0, 600)]
    assert submit(ann, page_of(giveaways.pool), kind="drop", waitlist="on").status_code == 302
    assert list(saved.all()) == [(False, True, 0, 0)]


def test_what_the_seal_fixes_is_locked_and_an_older_page_is_told_why(giveaways, ann):
    page = page_of(giveaways.make(collect_seconds=600))
    older = fields(ann, page)
    assert not {"kind", "show_winners"} & set(older) and "closes_at" in older
    giveaways.draw()
    before = giveaways.pool
    refused = errors(ann.post(page, older | {"capacity": "3"}))
    assert refused == {"capacity": ["The entries are sealed, so this stays as it is."]}
    assert not {"closes_at", "time_zone", "capacity", "collect_seconds"} & set(fields(ann, page))
    assert submit(ann, page, title="Renamed").status_code == 302
    after = giveaways.pool
    assert (after.title, after.is_draw, after.collect_seconds) == ("Renamed", True, 600)
    assert (after.closes_at, after.capacity) == (before.closes_at, 2)


def test_close_and_draw_now_asks_first_and_is_safe_to_click_twice(giveaways, ann):
    pool = giveaways.make()
    vic = logged_in("vic", "Viewer")
    assert "Close and draw now" in read(ann, page_of(pool))
    assert "Close and draw now" not in read(vic, page_of(pool))
    assert vic.post(under(pool, "do/draw_now/")).status_code == 403
    assert "no way to reopen" in read(ann, under(pool, "do/draw_now/"))
    assert not Draw.objects.exists()
    operate(ann, pool, "pause")
    assert "It is paused" in operate(ann, pool, "draw_now")
    operate(ann, pool, "resume")
    assert "final" in operate(ann, pool, "draw_now")
    draw = giveaways.seal()
    assert "final" in operate(ann, pool, "draw_now")
    assert Draw.objects.get().round == draw.round
    assert Event.objects.filter(kind="sealed").count() == 1
    assert "Close and draw now" not in read(ann, page_of(pool))


def test_the_page_follows_the_draw_and_each_prize(giveaways, ann, telegram):
    figures = under(giveaways.make(collect_seconds=600), "draw/")
    assert "5 tickets issued" in read(ann, figures)
    draw = giveaways.seal()
    shown = read(ann, figures)
    assert draw.digest in shown and str(draw.round) in shown and "Waiting for the beacon" in shown
    first, second = giveaways.draw()
    operate(ann, giveaways.entry(first), "release")
    _, third = giveaways.draw()
    shown = read(ann, figures)
    assert re.findall(r"Entrant(\d)x", shown) == [str(n) for n in (second, third, first)]
    assert shown.count("Offered until") == 2 and "took the prize away" in shown
    assert not re.search(r"Entrant\d", read(logged_in("pat", permissions=["view_pool"]), figures))


def test_a_delay_is_shown_with_its_cause(giveaways, ann):
    pool = giveaways.make()
    giveaways.seal()
    Draw.objects.update(obstacle="beacon", error="The relay answered 503.")
    assert "No relay has given a valid round yet. The relay answered" in read(ann, page_of(pool))
    assert "delayed" in read(ann, "/admin/pools/pool/") and "delayed" in read(ann, "/admin/")


def test_lists_and_the_home_page_tell_a_giveaway_from_a_drop(giveaways, ann):
    pool, drop = giveaways.make(), create_pool("seats", "command", capacity=1)

    def states():
        names = ("open", "full", "empty", "closed", "being_drawn", "drawn")
        return [name for name in names if pool in listed(ann, "pool", state=name)]

    assert states() == ["open"] and listed(ann, "pool", is_draw__exact=0) == [drop]
    assert "5 entries for 2 prizes" in read(ann, "/admin/pools/pool/")
    giveaways.seal()
    assert states() == ["closed", "being_drawn"]
    assert "Waiting for the beacon" in read(ann, "/admin/")
    assert "do/release/" not in read(ann, page_of(giveaways.entry(1)))
    first, _ = giveaways.draw()
    assert states() == ["closed", "drawn"] and "Big prize" not in read(ann, "/admin/")
    claims = read(ann, "/admin/pools/claim/")
    assert sorted(re.findall(r"Ticket #\d, (won|reserve \d)", claims)) == [
        *("reserve 1", "reserve 2", "reserve 3", "won", "won")
    ]
    assert listed(ann, "claim", q="#3") == [giveaways.entry(3)]
    assert len(listed(ann, "claim", pool__id__exact=pool.pk, state__in="granted,offered")) == 2
    winner = giveaways.entry(first).holder
    assert f"Ticket #{first}, won" in read(ann, page_of(winner))
    assert "Big prize" not in read(ann, under(winner, "do/grant/"))


def test_the_chart_counts_every_ticket_from_a_sample(giveaways, monkeypatch):
    monkeypatch.setattr("pools.draws.panels.CHART_STEPS", 3)
    chart = _entries_over_time(giveaways.make(11))
    assert (chart.total, chart.line.count("L")) == (11, 4)
