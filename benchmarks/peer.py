"""GoldenMatch with no settings, on one or two files. Prints its pairs of rows as JSON.

It needs polars below 2, and so an environment of its own: see `entities.py --peer`.
"""

import json
import sys

import goldenmatch
import polars as pl

tables = [pl.read_csv(file, infer_schema=False).drop("id") for file in sys.argv[1:]]
# It would refuse a table on which it doubts its own setup.
anyhow = {"confidence_required": False, "allow_red_config": True}
if len(tables) == 1:
    groups = [own["members"] for own in goldenmatch.dedupe_df(*tables, **anyhow).clusters.values()]
    pairs = [(own[0], row) for own in groups for row in own[1:]]
else:
    found = goldenmatch.match_df(*tables, **anyhow).matched
    rows = (
        [] if found is None else pl.DataFrame(found)["__target_row_id__", "__ref_row_id__"].rows()
    )
    pairs = [(a, b - len(tables[0])) for a, b in rows]
print("\n" + json.dumps(pairs))
