# Runs the SimPy twins, and prints the means of each replication. `cargo versus bank` installs SimPy:
#
#     target/simpy/bin/python -B tests/src/models/twins.py >tests/src/models/simpy_means.json

import json

import bank
import shop
import station

REPLICATIONS = 20
MINUTES = {bank: 40_000, shop: 20_000, station: 10_000}

results = {}
for model, minutes in MINUTES.items():
    runs = [model.run(seed, minutes) for seed in range(REPLICATIONS)]
    means = {name: [round(run[name], 5) for run in runs] for name in sorted(runs[0])}
    results[model.__name__] = {"minutes": minutes, "means": means}
print(json.dumps(results))
