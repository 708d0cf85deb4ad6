# Ten machines that break down, and one mechanic who drops other jobs to repair them. The unit of time is a
# second.

import random
from collections import defaultdict
from statistics import fmean

import simpy

MINUTE = 60


def machine(env, mechanic, broken, measures):
    while True:
        began = env.now
        left = max(0, random.gauss(10, 2)) * MINUTE
        while left:
            resumed = env.now
            try:
                yield env.timeout(left)
                left = 0
            except simpy.Interrupt:
                left -= env.now - resumed
                broke = env.now
                broken.add(env.active_process)
                with mechanic.request(priority=0) as request:
                    yield request
                    measures["wait for repair"].append(env.now - broke)
                    yield env.timeout(20 * MINUTE)
                broken.remove(env.active_process)
        measures["time per part"].append(env.now - began)


def wear(env, machine, broken):
    while True:
        yield env.timeout(random.expovariate(1 / 300) * MINUTE)
        if machine not in broken:
            machine.interrupt()


def other_jobs(env, mechanic, measures):
    while True:
        began = env.now
        left = 30 * MINUTE
        while left:
            with mechanic.request(priority=1) as request:
                yield request
                resumed = env.now
                try:
                    yield env.timeout(left)
                    left = 0
                except simpy.Interrupt:
                    left -= env.now - resumed
        measures["time per other job"].append(env.now - began)


def run(seed, length):
    random.seed(seed)
    env = simpy.Environment()
    measures = defaultdict(list)
    mechanic = simpy.PreemptiveResource(env, capacity=1)
    broken = set()
    for _ in range(10):
        env.process(wear(env, env.process(machine(env, mechanic, broken, measures)), broken))
    env.process(other_jobs(env, mechanic, measures))
    env.run(until=length * MINUTE)
    return {name: fmean(values) for name, values in measures.items()}
