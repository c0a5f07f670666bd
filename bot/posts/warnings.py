"""Posts that cannot be made or kept true, while their pools still need them."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q

from bot.posts.edits import pools_with_news
from bot.posts.models import Post
from bot.posts.status import Status, advice_on, maybe_troubled, of_pools, status_of
from pools.concerns import Concern, Rank, Survey, finder

# A post is most often deleted on purpose, so the warning about it ends after this time.
RECENTLY_GONE = timedelta(hours=1)


@finder(Rank.SOME_POOLS)
def _posts(survey: Survey) -> Iterator[Concern]:
    alike: dict[tuple[int, Status], list[Post]] = defaultdict(list)
    troubled = maybe_troubled().filter(of_pools(pools_with_news(survey.now)))
    later = Post.objects.filter(
        Q(pool=OuterRef("pool")) | Q(lineup=OuterRef("lineup")),
        chat_id=OuterRef("chat_id"),
        pk__gt=OuterRef("pk"),
    ).exclude(message=None)
    for post in troubled.annotate(is_replaced=Exists(later)).order_by("pk"):
        status = status_of(post)
        if status == Status.GONE and not _went_recently(post, survey):
            continue
        if status not in (Status.REFUSED, Status.GONE) or not post.is_replaced:
            alike[post.chat_id, status].append(post)

    for (chat_id, status), posts in alike.items():
        pools = ", ".join(dict.fromkeys(post.subject.slug for post in posts))
        what = f"post of {pools} in {posts[-1].place}"
        rest = advice_on(posts[-1]), Post, {"id__in": ",".join(str(post.pk) for post in posts)}
        if status == Status.BLOCKED:
            yield Concern(f"post_blocked:{chat_id}", f"The bot cannot make the {what}", *rest)
        elif status == Status.REFUSED:
            yield Concern(f"post_refused:{chat_id}", f"Telegram refused the {what}", *rest)
        elif status == Status.EDIT_REFUSED:
            yield Concern(f"edit_refused:{chat_id}", f"Telegram refuses to edit the {what}", *rest)
        elif status == Status.GONE:
            yield Concern(f"post_gone:{chat_id}", f"The {what} has been deleted", *rest)


def _went_recently(post: Post, survey: Survey) -> bool:
    found_at = post.last_edit and post.last_edit.settled_at
    return bool(found_at and found_at > survey.now - RECENTLY_GONE)
