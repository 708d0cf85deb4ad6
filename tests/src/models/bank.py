# A bank with two tellers, whose customers leave if they wait too long. The unit of time is a second.

import random
from collections import defaultdict
from statistics import fmean

import simpy

MINUTE = 60


def customer(env, tellers, measures):
    arrived = env.now
    with tellers.request() as request:
        ended = yield request | env.timeout(random.uniform(2, 20) * MINUTE)
        measures["gave up"].append(request not in ended)
        if request in ended:
            measures["wait"].append(env.now - arrived)
            yield env.timeout(random.expovariate(1 / 9) * MINUTE)


def arrivals(env, tellers, measures):
    while True:
        yield env.timeout(random.expovariate(1 / 5) * MINUTE)
        env.process(customer(env, tellers, measures))


def run(seed, length):
    random.seed(seed)
    env = simpy.Environment()
    measures = defaultdict(list)
    tellers = simpy.Resource(env, capacity=2)
    env.process(arrivals(env, tellers, measures))
    env.run(until=length * MINUTE)
    return {name: fmean(values) for name, values in measures.items()}
