from pools.posts import photos
from pools.posts.models import Photo
from tests.pools.api.caller import error_of
from tests.support.pictures import picture

POST, PHOTO = "pools/seats/post/", "pools/seats/post/photo/"


def put(caller, content, **options):
    """As `curl --data-binary` sends it."""
    options["content_type"] = "application/x-www-form-urlencoded"
    return caller.send("PUT", PHOTO, content, **options)


def test_a_post_is_designed_part_by_part(api, reader):
    api.create(capacity=3)
    api.send("PATCH", POST, {"text": "<b>Hi</b>", "button": "Mine"})
    # Larger than any JSON body may be.
    heavy = picture().ljust(photos.MAX_BYTES)
    assert put(api, heavy, once="a").status_code == 200
    assert put(api, heavy, once="a")["Idempotent-Replayed"] == "true"
    error_of(put(api, picture("blue"), once="a"), 422, "key_reused")
    post = reader.get(POST).json()
    assert (post["text"], post["button"], post["photo"]["width"]) == ("<b>Hi</b>", "Mine", 64)
    assert api.send("DELETE", PHOTO).json() == post | {"photo": None}


def test_a_bad_design_is_refused_by_field(api, reader):
    api.create(capacity=3, description="d" * 1000)
    error_of(put(reader, picture()), 403, "read_only")
    assert not Photo.objects.exists()
    for response, field in [
        (put(api, b"text"), "photo"),
        (put(api, b""), "photo"),
        (put(api, picture()), "text"),
        (api.send("PATCH", POST, {"text": "<p>"}), "text"),
        (api.send("PATCH", POST, {"button": "b" * 65}), "button"),
        (api.send("PATCH", POST, {"photo": "a.jpg"}), "photo"),
    ]:
        assert list(error_of(response, 400, "invalid")["fields"]) == [field]
    assert api.get(POST).json() == {
        "text": "",
        "button": "",
        "photo": None,
        "no_buttons": False,
        "lists_guests": False,
        "notes": [],
    }
