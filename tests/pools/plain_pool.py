"""The rules of a pool, on lists and dictionaries, for the real one to be compared with."""

from dataclasses import dataclass, field

OFFER_SECONDS = 100
HOLD_SECONDS = 150
SECONDS_TO_FINISH = 120
EXTENSIONS = 3
TAKING = ("granted", "held", "offered")


@dataclass(eq=False)
class Stake:
    person: int
    state: str = "waiting"
    deadline: int | None = None
    revealed: bool = False
    charge: str | None = None
    extensions: int = 0
    party: int = 1


@dataclass
class PlainPool:
    capacity: int
    codes: bool
    waitlist: bool
    offers: bool
    priced: bool
    max_party: int = 1
    paused: bool = False
    now: int = 0
    # In the order in which their holders came, which is also that of the waitlist.
    live: dict[int, Stake] = field(default_factory=dict)
    banned: set[int] = field(default_factory=set)
    had_code: set[int] = field(default_factory=set)
    charges: dict[str, str] = field(default_factory=dict)
    paid_holds: set[Stake] = field(default_factory=set)

    @property
    def remaining(self):
        return self.capacity - sum(s.party for s in self.live.values() if s.state in TAKING)

    @property
    def line(self):
        return [person for person, stake in self.live.items() if stake.state == "waiting"]

    def state_of(self, person):
        return self.live[person].state if person in self.live else None

    def claim(self, person, party=1):
        if self.state_of(person) == "offered":
            self._win(self.live[person])
        if person in self.live:
            return None
        if refusal := self._refusal(person):
            return refusal
        if party > self.max_party:
            return "party_size"
        if party > self.remaining and not self.waitlist:
            return "no_room"
        self.live[person] = stake = Stake(person, party=party)
        if party <= self.remaining:
            self._win(stake)
        return None

    def resize(self, person, party, *, by_holder):
        stake = self.live[person]
        if party == stake.party:
            return None
        grows, own_growth = party > stake.party, by_holder and party > stake.party
        behind = self.line[self.line.index(person) + 1 :] if person in self.line else self.line
        reasons = {
            "party_size": party > self.max_party,
            "party_priced": stake.state == "held"
            or stake.charge
            or (own_growth and self.priced and stake.state == "granted"),
            "banned": own_growth and person in self.banned,
            "paused": own_growth and self.paused,
            "others_wait": grows and behind,
            "no_room": stake.state in TAKING and party - stake.party > self.remaining,
        }
        if refusal := next((reason for reason, applies in reasons.items() if applies), None):
            return refusal
        stake.party = party
        self.settle()
        return None

    def cancel(self, person):
        if person not in self.live:
            return "no_claim"
        if self.live[person].revealed:
            return "code_seen"
        self.release(person)
        return None

    def release(self, person, state="released"):
        stake = self.live.pop(person)
        stake.state = state
        if stake.revealed:
            self.capacity -= 1
            self.had_code.add(person)
        if self.charges.get(stake.charge) == "kept":
            self.charges[stake.charge] = "refund_owed"

    def ban(self, person):
        self.banned.add(person)
        if self.state_of(person) not in (None, "granted"):
            self.release(person)

    def move_to_head(self, person):
        self.live = {person: self.live[person]} | self.live

    def grant(self, person, party):
        self.live[person] = Stake(person, "granted", party=party)

    def call_off(self):
        self.paused = True
        for person in list(self.live):
            self.release(person)

    def check_out(self, hold):
        if self.state_of(hold.person) == "granted":
            return "paid"
        if hold.state != "held":
            return "no_claim"
        if hold.deadline < self.now + SECONDS_TO_FINISH and hold.extensions < EXTENSIONS:
            hold.deadline = self.now + SECONDS_TO_FINISH
            hold.extensions += 1
        return None

    def pay(self, hold, charge):
        if charge in self.charges:
            return
        self.charges[charge] = "refund_owed"
        if hold.state == "released" or hold in self.paid_holds:
            return
        stake = self.live.get(hold.person)
        if stake:
            if stake.state not in ("held", "offered") or stake.party != hold.party:
                return
        elif hold.party <= self.remaining and not self._refusal(hold.person):
            self.live[hold.person] = stake = Stake(hold.person, party=hold.party)
        else:
            return
        stake.state, stake.deadline, stake.charge = "granted", None, charge
        self.charges[charge] = "kept"
        self.paid_holds.add(hold)

    def refund(self, hold, charge):
        overtook = charge not in self.charges
        self.charges[charge] = "refunded"
        stake = self.live.get(hold.person)
        if stake and (stake.charge == charge or (overtook and hold.state == "held")):
            self.release(hold.person)

    def settle(self):
        """What follows by itself: deadlines pass, and the waitlist is served."""
        for person, stake in list(self.live.items()):
            if stake.deadline and stake.deadline <= self.now:
                self.release(person, "expired")
        for person in [] if self.paused else self.line:
            stake = self.live[person]
            if stake.party > self.remaining:
                continue
            if self.offers:
                stake.state, stake.deadline = "offered", self.now + OFFER_SECONDS
            else:
                self._win(stake)

    def _win(self, stake):
        stake.state = "held" if self.priced else "granted"
        stake.deadline = self.now + HOLD_SECONDS if self.priced else None

    def _refusal(self, person):
        reasons = {
            "banned": person in self.banned,
            "had_code": person in self.had_code,
            "paused": self.paused,
            "sold_out": not self.remaining and not self.waitlist,
        }
        return next((reason for reason, applies in reasons.items() if applies), None)
