

# This follows a twin's source. For each line "SEED MINUTES", it runs the twin and prints its means.

import json
import sys

for line in sys.stdin:
    seed, minutes = line.split()
    print(json.dumps(run(int(seed), float(minutes))), flush=True)
