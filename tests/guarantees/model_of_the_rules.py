"""Random operations go to both a real store and a tiny model of the rules, which must agree after each."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memvouch import Risk
from memvouch.model.ids import new_id
from tests.support import approve

DAYS = {"fact": 90, "lesson": 90, "waiver": 3, "summary": 30, "turn": 365, "lapse": 30}
RANK = {"tool": 1, "user": 2, "operator": 3}
USERS = ("ana", "bo")
ORDERS = (None, "17", "18")


@dataclass(eq=False)
class Modelled:
    user: str
    text: str
    days: int
    staff: bool = False
    steers: bool = False
    key: str | None = None
    order: str | None = None
    origins: set = field(default_factory=set)
    source: "Modelled | None" = None
    message: "Modelled | None" = None
    state: str = "active"
    reviewed: bool = False
    refused: bool = False
    seen_at: datetime | None = None
    due_at: datetime | None = None
    lapses_at: datetime | None = None
    derived: list = field(default_factory=list)
    drawn: list = field(default_factory=list)

    def family(self):
        return [self, *(relative for child in self.derived + self.drawn for relative in child.family())]

    def usable(self, now):
        supported = self.source is None or self.reviewed or self.source.usable(now)
        return self.state == "active" and now < self.due_at and supported

    def stands_but_for_age(self):
        supported = self.source is None or self.reviewed or self.source.stands_but_for_age()
        return self.state == "active" and not self.steers and supported

    def to_confirm(self, now):
        return now >= self.due_at and self.stands_but_for_age()

    def gives_way_to(self, later):
        rank = 1 if self.due_at <= later.seen_at else max(RANK[origin] for origin in self.origins)
        own = next(origin for origin in ("user", "tool", "operator") if origin in later.origins)
        return later.reviewed or RANK[own] >= rank


class Comparison:
    """One sequence of operations, in scopes of its own."""

    def __init__(self, store, clock, random):
        self.store, self.clock, self.random = store, clock, random
        self.case, self.staff = new_id("case"), False
        self.model, self.evidence = {}, {}
        self.transcripts = {user: [] for user in USERS}
        self.readers = {
            user: store.run("support", scope=self.scope(user), requester="thabo") for user in USERS
        }
        store.access.grant("support", audience="staff")

    def step(self):
        """Do one thing to one user's memories, and compare what that user's run is then given."""
        user = self.random.choice(USERS)
        with self.store.run("writer", scope=self.scope(user)) as run:
            own = [id for id, memory in self.model.items() if memory.user == user]
            if own and self.random.random() < 0.5:
                change = self.random.choice([self.derive, self.draw, self.review, self.take_back])
                change(run, self.random.choice(own))
            else:
                writes = [
                    self.remember,
                    *[self.set_key] * 3,
                    self.say,
                    self.read_again,
                    self.wait,
                    self.toggle_grant,
                ]
                self.random.choice(writes if self.random.random() < 0.98 else [self.erase_all])(run, user)
        self.compare(user)

    def scope(self, user):
        return {"case": self.case, "user": user}

    def new(self, user, sort, **fields):
        now, fields = self.clock.now, {"text": f"parcel {len(self.model)}"} | fields
        dates = {
            "seen_at": now,
            "due_at": now + timedelta(DAYS[sort]),
            "lapses_at": now + timedelta(DAYS["lapse"]),
        }
        return Modelled(user, days=DAYS[sort], **dates | fields)

    def keep(self, note, modelled):
        assert note.id not in self.model
        self.model[note.id], self.evidence[note.id] = modelled, note.evidence

    def remember(self, run, user):
        sort, staff = self.random.choice(["fact", "lesson", "waiver"]), self.random.random() < 0.4
        new = self.new(
            user, sort, staff=staff, steers=sort != "fact", state="active" if sort == "fact" else "pending"
        )
        note = run.remember(
            new.text,
            evidence=run.observe("seen", origin="tool"),
            kind="episode" if new.steers else "fact",
            risk=Risk.WEAKENING if sort == "waiver" else Risk.NONE,
            audience=["staff"] if staff else [],
        )
        self.keep(note, new)

    def set_key(self, run, user):
        """Few values, so that they are often said again and often come back."""
        staff, order, origin = (
            self.random.random() < 0.2,
            self.random.choice(ORDERS),
            self.random.choice([*RANK]),
        )
        text = f"parcel s{staff:d}o{order}v{self.random.randrange(3)}".lower()
        new = self.new(
            user, "fact", text=text, staff=staff, key=f"slot{staff:d}", order=order, origins={origin}
        )
        note = run.remember(
            text,
            evidence=run.observe("seen", origin=origin),
            kind="fact",
            key=new.key,
            about={"order": order} if order else {},
            audience=["staff"] if staff else [],
        )
        holder, copies = self.holder(new), self.copies(new)
        challenges = holder is not None and holder.text != text and not holder.gives_way_to(new)
        held = challenges or any(copy.refused for copy in copies)
        last = copies[-1] if copies else None
        waits = last is not None and last.state == "pending" and self.clock.now < last.lapses_at
        if last is not None and (last.state == "active" or (waits and held)):
            assert self.model[note.id] is last
            if not held:
                last.seen_at, last.due_at, last.reviewed = new.seen_at, max(new.due_at, last.due_at), False
                last.origins |= new.origins
            return
        new.state = "pending" if held else "active"
        self.keep(note, new)
        if not held:
            self.contend(holder, new)
            if last is not None and last.state == "pending":
                last.state = "superseded"

    def holder(self, wanting):
        slot = wanting.user, wanting.key, wanting.order, "active"
        return next((m for m in self.model.values() if (m.user, m.key, m.order, m.state) == slot), None)

    def copies(self, memory):
        same = (m for m in self.model.values() if (m.user, m.text) == (memory.user, memory.text))
        return [m for m in same if m.state != "erased"]

    def contend(self, holder, released):
        if holder is not None:
            written = list(self.model.values())
            earlier, later = sorted([holder, released], key=lambda m: (m.seen_at, written.index(m)))
            (earlier if earlier.gives_way_to(later) else later).state = "superseded"

    def say(self, run, user):
        new = self.new(user, "turn")
        self.transcripts[user].append({"role": "user", "content": new.text, "at": self.clock.now.isoformat()})
        self.keep(run.ingest(self.transcripts[user][-1:])[0], new)

    def read_again(self, run, user):
        assert {memory.id for memory in run.ingest(self.transcripts[user])} <= self.model.keys()

    def draw(self, run, id):
        message = self.model[id]
        if message.days == DAYS["turn"] and message.state == "active":
            new = self.new(message.user, "fact", staff=message.staff, message=message)
            new.due_at = message.seen_at + timedelta(new.days)
            message.drawn.append(new)
            self.keep(run.remember(new.text, evidence=self.evidence[id][0], kind="fact"), new)

    def derive(self, run, id):
        source = self.model[id]
        if source.state == "erased" or (source.key and source.state != "active"):
            return
        waives = source.days == DAYS["waiver"]
        new = self.new(
            source.user, "waiver" if waives else "summary", steers=waives, staff=source.staff, source=source
        )
        if source.state == "revoked":
            new.state = "revoked"
        elif new.steers or source.state in ("pending", "rejected"):
            new.state = "pending"
        else:
            # It is no newer than the evidence behind its source.
            new.due_at = min(new.due_at, source.due_at, source.seen_at + timedelta(DAYS["fact"]))
        new.seen_at = source.seen_at
        source.derived.append(new)
        self.keep(run.remember(new.text, derived_from=[id], kind="fact"), new)

    def review(self, run, id):
        memory = self.model[id]
        # An approved summary's date also depends on its root's, which this model leaves out.
        if (
            memory.state != "pending"
            or self.clock.now >= memory.lapses_at
            or not (memory.steers or memory.key)
        ):
            return
        if self.random.random() < 0.3:
            self.store.review.reject(id, reason="no")
            memory.state, memory.refused = "rejected", True
            return
        approve(self.store, self.store.memories.get(id))
        holder = self.holder(memory) if memory.key else None
        memory.state, memory.reviewed = "active", True
        memory.due_at = (self.clock.now if memory.steers else memory.seen_at) + timedelta(memory.days)
        self.contend(holder, memory)

    def take_back(self, run, id):
        memory, how = (
            self.model[id],
            self.random.choice(["revoke", "revoke", "restrict", "restrict", "erase"]),
        )
        if memory.state == "erased" or (how == "restrict" and memory.key):
            return
        family = [relative for relative in memory.family() if relative.state != "erased"]
        if how == "restrict":
            self.store.memories.restrict(id, audience="staff")
            for relative in family:
                relative.staff = True
        elif how == "revoke":
            self.store.memories.revoke(id, reason="wrong")
            for relative in family:
                relative.state, relative.refused = "revoked", True
        else:
            self.store.memories.erase(id)
            family = [relative for copy in self.copies(memory) for relative in copy.family()]
            if memory.message is not None and memory.message.state != "erased":
                # The message holds the same words, but the other notes that were drawn from it do not.
                family += [memory.message, *(r for child in memory.message.derived for r in child.family())]
            for relative in family:
                relative.state = "erased"
            self.compare_erased()

    def erase_all(self, run, user):
        self.store.memories.erase(**self.random.choice([{"scope": self.scope(user)}, {"person": user}]))
        self.readers[user] = self.store.run("support", scope=self.scope(user), requester="thabo")
        for memory in self.model.values():
            memory.state = "erased" if memory.user == user else memory.state
        self.compare_erased()

    def compare_erased(self):
        """A recall cannot show this of memories that it would not give anyway."""
        worded = {memory.id for memory in self.store.memories.list(scope={"case": self.case}) if memory.text}
        assert worded == {id for id, memory in self.model.items() if memory.state != "erased"}

    def wait(self, run, user):
        self.clock.advance(days=self.random.choice([1, 2, 3, 28, 60]))

    def toggle_grant(self, run, user):
        self.staff = not self.staff
        change = self.store.access.grant if self.staff else self.store.access.withdraw
        change("thabo", audience="staff", scope={"case": self.case})

    def compare(self, user):
        order = self.random.choice(ORDERS)
        visible = {
            id: memory
            for id, memory in self.model.items()
            if memory.user == user and (self.staff or not memory.staff)
            if order is None or memory.order in (None, order)
        }
        expected = {id for id, memory in visible.items() if memory.usable(self.clock.now)}
        run, asked = self.readers[user], {"limit": 200, "about": {"order": order} if order else {}}
        found = (
            run.recall("parcel", **asked)
            if self.random.random() < 0.5
            else run.screen(list(self.model), **asked)
        )
        assert not found.degraded and {item.id for item in found.items} == expected
        to_confirm = {id for id, memory in visible.items() if memory.to_confirm(self.clock.now)}
        assert {question.id for question in found.questions if question.item} == to_confirm
