"""`Store` and `Run`: the operations of `workflows`, as methods, in a blocking and an awaited form."""
