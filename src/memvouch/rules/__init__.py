"""Every decision, as pure functions: no I/O and no clock. To learn why a memory was allowed, read here.

scope       where a memory applies
access      who may call what, and who may read what
lineage     what a memory inherits from its evidence and its sources
likeness    when a text quotes another, and when it corrects it
recognition whether a new note echoes, restates or brings back a stored one
repeats     a thing said again, and a thing read again
authority   who may displace whom
admission   the write gate
writing     what a batch of notes does to a store
life        when a memory is due, and the state that it is in now
keys        which value holds a key
candidates  what a candidate file may ask for
review      who may approve and release
reopening   what returns when an approval is undone
recall      checks 1 to 3: permission, freshness, relevance
conflict    check 4
budget      what fits
rendering   the exact text that a model gets
citations   which numbers in a text cite a memory
excerpts    the passage of a long text that matters
recheck     what a probe's verdict does
actions     the action gate, and taint
incidents   what an incident withholds
erasure     what counts as one person's, and what retention removes
traces      what retention takes from a trace
feedback    what observations and labels come to, and who gets credit
diagnosis   where a lesson was lost
splits      which cases and records share a root incident
statistics  intervals and exact tests
evaluation  what an evaluation shows, and when it opens the gate
releases    how a release goes live, and what stops a canary
training    what may become an example or training data
ledger      the hash chain
continuity  whether a database server may have gone back in time
standing    the most that a stored row may claim, given the ledger
shipping    what an audited memory must have before an agent goes out with it
policy      the ready profiles
"""
