"""Storing a revision: with its links, its place in the queue or its receipt, and its place in search."""

from datetime import timedelta

from msgspec.structs import replace

from memvouch.engine.unit import Unit
from memvouch.model.assertions import Readings, Sense, Voice
from memvouch.model.errors import Unavailable
from memvouch.model.ids import cited_ids, new_salt
from memvouch.model.memory import Content, Purpose, Record, Submission
from memvouch.model.review import Act, Receipt
from memvouch.model.vocabulary import Kind, State
from memvouch.operations.write.understand import mentions_of, searchable
from memvouch.rules import recall
from memvouch.rules.readings import declared, utterance_in
from memvouch.rules.review import POLICY_ROLE
from memvouch.storage import lineage, memories, reviews, runs, scopes, search_rows
from memvouch.text.terms import analyse, bare_terms
from memvouch.understanding.wishes import with_wishes


def store(unit: Unit, content: Content) -> str:
    """Returns its digest."""
    sources = map(unit.names.source, content.depends_on)
    lineage.link(
        unit.tx, {*content.evidence, *content.derived_from, *cited_ids(content.text), *sources}, content.id
    )
    lineage.link(unit.tx, unit.names.named_in(content, with_scope=content.revision > 1), content.id)
    if content.revision > 1:
        scopes.register(unit.tx, unit.names, content.scope)
    return memories.add_revision(unit.tx, content)


def submit(
    unit: Unit,
    content: Content,
    digest: str,
    purpose: Purpose,
    reason: str,
    folded_labels: tuple[str, ...] = (),
) -> Submission:
    submission = Submission(
        content=content,
        digest=digest,
        state=State.PENDING,
        purpose=purpose,
        reason=reason,
        submitted_at=unit.now,
        lapses_at=unit.now + timedelta(unit.policy.review.lapse_days),
        folded_labels=folded_labels,
    )
    reviews.submit(unit.tx, unit.names, submission)
    return submission


def submit_next(
    unit: Unit, content: Content, purpose: Purpose, reason: str, folded_labels: tuple[str, ...] = ()
) -> Submission:
    """Queue a new revision of a memory. The one that was released keeps serving meanwhile."""
    revision = memories.last_revisions(unit.tx, [content.id])[content.id] + 1
    return submit_revision(
        unit, replace(content, revision=revision, salt=new_salt()), purpose, reason, folded_labels
    )


def submit_revision(
    unit: Unit, content: Content, purpose: Purpose, reason: str, folded_labels: tuple[str, ...] = ()
) -> Submission:
    submission = submit(unit, content, store(unit, content), purpose, reason, folded_labels)
    unit.log(f"submit:{purpose}", content.id, submission.digest)
    return submission


def add_receipt(
    unit: Unit, content: Content, digest: str, act: Act, role: str, by: str | None = None
) -> None:
    by_policy = act is Act.RELEASE and role == POLICY_ROLE
    receipt = Receipt(
        memory_id=content.id,
        revision=content.revision,
        act=act,
        digest=digest,
        reviewer=f"policy:{unit.policy.profile}" if by_policy else by or unit.caller.name,
        role=role,
        policy_version=unit.tenant.policy_version,
        scope_id=unit.names.scope(content.scope),
        at=unit.now,
    )
    reviews.add_receipt(unit.tx, receipt)


def meaning_of(content: Content) -> str:
    return searchable(content.text, content.key, content.value, content.conditions)[0]


def terms_of(content: Content) -> bytes:
    keywords = _keywords_of(content)
    return analyse(keywords) + bare_terms(keywords)


def _keywords_of(content: Content) -> str:
    return searchable(content.text, content.key, content.value, content.conditions)[1]


def put_vector(unit: Unit, memory_id: str, vector: bytes | None) -> None:
    if vector is not None:
        search_rows.put_vector(unit.tx, memory_id, unit.engine.vectors.name, vector)


def readings_of(unit: Unit, content: Content, sense: Sense | None, earlier: Readings | None) -> Readings:
    """Put the host's reading and the built-in reader's, if that ran, beside what an LLM or a person said."""
    readings = _without_a_model(content, earlier or Readings())
    if (utterance := utterance_in(content)) is None:
        readings = replace(readings, voice=Voice.NOTE)
    elif sense is None:
        return replace(readings, voice=utterance.voice)
    else:
        readings = replace(readings, voice=utterance.voice, sense=with_wishes(sense, utterance))
    return replace(readings, version=unit.engine.senses.version_with(unit.policy.attributes))


def _without_a_model(content: Content, earlier: Readings) -> Readings:
    mentions = earlier.mentions
    if mentions is None:
        mentions = mentions_of(content.text, content.kind, content.about)
    return replace(earlier, declared=declared(content), mentions=mentions or None)


def follow_edit(unit: Unit, before: Content, after: Content, vector: bytes | None) -> None:
    """Bring what was computed from one revision into line with the one that takes its place."""
    if unit.names.note(before) != (identity := unit.names.note(after)) or before.text != after.text:
        # A message is known by the turn that it was read from, however it is edited.
        identity_now = None if before.kind is Kind.MESSAGE else identity
        memories.set_wording(unit.tx, after.id, identity_now, terms_of(after))
        search_rows.drop_vectors(unit.tx, after.id)
    put_vector(unit, after.id, vector)
    was, now = (_without_a_model(content, Readings()) for content in (before, after))
    if (utterance_in(before), was) != (utterance_in(after), now):
        # The next recall reads the new words.
        search_rows.put_readings(unit.tx, after.id, now)
    if before.scope != after.scope:
        lineage.link(unit.tx, unit.names.named_in(before), after.id)
        runs.move_exposures(unit.tx, after.id, unit.names.scope(before.scope), unit.names.scope(after.scope))
        unit.drop_caches()


def confirm_searchable(unit: Unit, record: Record, vector: bytes | None) -> None:
    """Read a release back as an index will. If it is not all there, the transaction must not commit."""
    stored = search_rows.read_back(unit.tx, record.id, unit.engine.vectors.name)
    if (
        stored is None
        or (stored[0].digest, recall.facet_of(stored[0])) != (record.digest, recall.facet_of(record))
        or stored[1].facet != recall.facet_of(record)
        or not stored[1].terms.startswith(analyse(_keywords_of(record.content)))
        or (vector is not None and stored[1].vector is None)
    ):
        raise Unavailable(
            f"{record.id} could not be confirmed searchable, so it was not released. Run `memvouch reindex`."
        )
