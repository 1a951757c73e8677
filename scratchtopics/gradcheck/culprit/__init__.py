"""Which line of a wrong backward pass is at fault.

To read it in order: `search` weighs two kinds of evidence. `values` finds the first line that makes
a wrong value from right ones, and `repairs` tries the small changes that `edits` proposes. Both
judge a run by `trial`, and both work on the user's functions as `source` finds them.
"""
