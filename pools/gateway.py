"""What `pools` must ask of the bot, which it cannot import. `bot/gateway.py` has the answers."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Final, Literal, Protocol

from pools.models import Claim, Holder, Pool

if TYPE_CHECKING:
    from pools.kit.widgets import Offer
    from pools.posts.models import PostDesign

# None means that a required chat cannot be checked, and UNSEEN that only this person cannot.
UNSEEN: Final = "unseen"
Membership = bool | Literal["unseen"] | None


class Gateway(Protocol):
    """All but `still_members` run inside the caller's transaction, and make no network call."""

    def link_prefix(self) -> str:
        """What comes before a link's payload. It is empty while the bot's name is unknown."""

    def chat_offers(self) -> list["Offer"]:
        """The channels and groups that a form offers by name."""

    def still_members(self, pool: Pool, holders: Sequence[Holder]) -> Sequence[Membership]:
        """Whether each of them is in the pool's required chats."""

    def ask_to_confirm(self, claims: Sequence[Claim], deadline: datetime) -> None:
        """Lead these would-be winners, whom Telegram cannot find, to open the bot in time."""

    def check_design(self, pool: Pool, design: "PostDesign") -> None:
        """Raise ValidationError if Telegram would not take this post."""

    def explain_design(self, pool: Pool, design: "PostDesign") -> list[str]:
        """What the pool's posts will not show as it was saved, and why."""

    def picture_of_change(self, pool: Pool) -> str:
        """The news of this event's new time or place, as HTML for a preview."""

    def copy_words(self, original: Pool, copy: Pool) -> None:
        """Give `copy` the reworded texts of `original`, in place of its own."""

    def ask_winners(self, claims: Sequence[Claim]) -> None:
        """These slots are being shown for the first time, so their questions can follow."""

    def follow_choice(self, holder: Holder) -> None:
        """The locked holder has chosen another language."""


# Set when Django starts.
bot: Gateway
