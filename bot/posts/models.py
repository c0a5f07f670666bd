from django.db import models
from django.dispatch import receiver
from django.utils import timezone

from bot.channels.supergroups import migrated
from bot.models import Message
from pools.models import Lineup, Pool
from pools.posts.models import Photo


class Post(models.Model):
    """The post of a pool or of a lineup in a channel or group, which is edited as it fills."""

    pool = models.ForeignKey(Pool, models.PROTECT, null=True, blank=True, related_name="posts")
    lineup = models.ForeignKey(Lineup, models.PROTECT, null=True, blank=True, related_name="posts")
    chat_id = models.BigIntegerField()
    # The forum's topic. It is 0 for the General topic, and for a chat that is no forum.
    topic_id = models.BigIntegerField(default=0)
    # What the chat was called when Telegram was last asked, and why the bot could not post there.
    chat_name = models.CharField(max_length=330, blank=True)
    # False for a channel, and until Telegram has said what the chat is.
    in_group = models.BooleanField(default=False, db_default=False)
    obstacle = models.TextField(blank=True)
    chat_seen_at = models.DateTimeField(null=True, blank=True)
    # Empty while the post waits for the pool to open.
    message = models.OneToOneField(
        Message, models.PROTECT, null=True, blank=True, related_name="post"
    )
    waits_for_opening = models.BooleanField(default=False)
    last_edit = models.OneToOneField(
        Message, models.PROTECT, null=True, blank=True, related_name="edited_post"
    )
    # Why the last edit was refused, kept while it is tried again.
    edit_refusal = models.TextField(blank=True)
    # Both are set when its text is compared with the pool. Only a later change of the pool than
    # `checked_at` needs an edit. Clearing `worded_at` has it compared again soon.
    checked_at = models.DateTimeField(default=timezone.now)
    worded_at = models.DateTimeField(null=True, blank=True)
    # The operator who gave it up, so that it is neither posted nor edited any more.
    given_up_by = models.CharField(max_length=200, blank=True)
    created_by = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="post_has_one_subject",
                condition=models.Q(pool=None, lineup__isnull=False)
                | models.Q(pool__isnull=False, lineup=None),
            ),
            models.UniqueConstraint(
                name="post_waits_once",
                fields=["pool", "chat_id", "topic_id"],
                condition=models.Q(waits_for_opening=True),
            ),
        ]

    def __str__(self) -> str:
        return f"Post in {self.place}"

    @property
    def subject(self) -> Pool | Lineup:
        subject = self.pool or self.lineup
        assert subject
        return subject

    @property
    def place(self) -> str:
        chat = self.chat_name or str(self.chat_id)
        return f"{chat}, topic {self.topic_id}" if self.topic_id else chat


class Upload(models.Model):
    """Telegram's id of a photo, which only the bot that uploaded it can use."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="uploads", db_index=False)
    bot_id = models.BigIntegerField()
    file_id = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(name="upload_once", fields=["photo", "bot_id"])]

    def __str__(self) -> str:
        return f"Upload by bot {self.bot_id}"


@receiver(migrated)
def _follow_group(old: int, new: int, **signal: object) -> None:
    """If the pool already waits to be posted in the supergroup, one post is enough."""
    posts = Post.objects.filter(chat_id=old)
    twin = Post.objects.filter(
        pool=models.OuterRef("pool"), chat_id=new, topic_id=0, waits_for_opening=True
    )
    posts.filter(models.Exists(twin), waits_for_opening=True).update(waits_for_opening=False)
    posts.update(chat_id=new)
