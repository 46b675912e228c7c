"""`Store` and `Run`: the operations, as methods, in a blocking and an awaited form."""
