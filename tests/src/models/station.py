# A filling station with two pumps, whose tank is refilled by a tanker when it runs low. The unit of time is
# a second.

import random
from collections import defaultdict
from statistics import fmean

import simpy

MINUTE = 60


def car(env, pumps, tank, measures):
    # Each car starts the next.
    yield env.timeout(random.expovariate(1 / 2) * MINUTE)
    env.process(car(env, pumps, tank, measures))
    arrived = env.now
    litres = random.uniform(20, 45)
    with pumps.request() as request:
        yield request
        yield tank.get(litres)
        if tank.level < 200 and not tank.runs_low.triggered:
            tank.runs_low.succeed()
        measures["wait"].append(env.now - arrived)
        yield env.timeout(4 * litres)


def tanker(env, tank, measures):
    while True:
        yield tank.runs_low
        yield env.timeout(12 * MINUTE)
        litres = 1000 - tank.level
        yield tank.put(litres)
        measures["delivery"].append(litres)
        tank.runs_low = env.event()


def run(seed, length):
    random.seed(seed)
    env = simpy.Environment()
    measures = defaultdict(list)
    pumps = simpy.Resource(env, capacity=2)
    tank = simpy.Container(env, capacity=1000, init=1000)
    tank.runs_low = env.event()
    env.process(car(env, pumps, tank, measures))
    env.process(tanker(env, tank, measures))
    env.run(until=length * MINUTE)
    return {name: fmean(values) for name, values in measures.items()}
