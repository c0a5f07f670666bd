from collections.abc import Callable, Sequence
from concurrent.futures import Future

from bot.claims import gating
from bot.gates import queue, screening, texts
from bot.gates.invitations import required_chats
from bot.gates.membership import Checker, Membership
from bot.gates.refusing import GateRefuser, link_to_bot
from bot.inbox import plugins
from bot.requests import Request
from bot.turns import Response, Turn, press_answer
from pools.claiming import Claimant, Result, own_claims_in
from pools.errors import Refusal
from pools.models import Pool


class RequiredChats:
    def chats_to_ask(self, requests: Sequence[Request]) -> Sequence[Sequence[str]]:
        return required_chats(requests)

    def screen(self, pool: Pool, turns: Sequence[Turn]) -> dict[int, Response]:
        return screening.screen(pool, turns)

    def prepare(
        self, pool: Pool, turns: Sequence[Turn], claimants: Sequence[Claimant]
    ) -> Callable[[Sequence[Result]], dict[int, Response]]:
        keeper, refuser = queue.Keeper(pool), GateRefuser(pool)
        keeper.hold_back(turns, claimants)

        def answer(turn: Turn, result: Result) -> Response | None:
            request, refusal = turn.request, result.refusal
            if keeper.keeps(turn, result):
                return keeper.keep(turn)
            if refusal is Refusal.NOT_MEMBER or (refusal is Refusal.UNCHECKED and request.unseen):
                return refuser.refuse(turn, refusal)
            if request.unseen and result.claim and request.is_press and not request.is_private:
                # A giveaway has taken the entry unchecked. The bot shows them their ticket, and
                # Telegram is then more likely to find them at the draw.
                link = link_to_bot(turn, pool)
                outcome = f"{pool.slug}: {result.claim.state}"
                return Response(outcome, answer=press_answer(url=link)) if link else None
            return None

        def answer_all(results: Sequence[Result]) -> dict[int, Response]:
            pairs = zip(turns, results, strict=True)
            found = {turn.holder.pk: own for turn, result in pairs if (own := answer(turn, result))}
            keeper.save(turns, results)
            return found

        return answer_all

    def withdraw(self, turn: Turn, pool: Pool) -> Response | None:
        if queue.withdraw(pool, turn.holder) and not own_claims_in(pool, [turn.holder.pk]):
            return turn.say(f"{pool.slug}: no longer kept", texts.NO_LONGER_KEPT)
        return None


class Gatekeeper(Checker):
    def ask(self, chats: Sequence[str], request: Request, then: Callable[[], object]) -> None:
        def found(check: Future[Membership]) -> None:
            check.result().note_in(request)
            then()

        self.check(chats, request.user.id).add_done_callback(found)

    def write_down(self) -> None:
        self.findings.write_down()


plugins.new_membership_checker = Gatekeeper
gating.gates = RequiredChats()
