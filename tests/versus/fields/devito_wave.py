"""The wave on an empty square in Devito, driven line by line over standard input.

It has two time buffers, padded rows and OpenMP, and flushes denormals. It first times several loop
blockings and keeps the best. Each call goes straight to the compiled function, with arguments that were
worked out beforehand.
"""
import sys
import time

import numpy as np
from devito import Eq, Grid, Operator, TimeFunction, configuration

side, calls, steps = map(int, sys.argv[1:4])
configuration["language"] = "openmp"
configuration["log-level"] = "ERROR"
configuration["autopadding"] = True
SUBSTEP, FREQUENCY = 0.00165, 60.0
SQUARED = np.float32((343.0 * SUBSTEP) ** 2)

grid = Grid(shape=(side, side), dtype=np.float32)
u = TimeFunction(name="u", grid=grid, time_order=1, space_order=2)
x, y = grid.dimensions
t = grid.stepping_dim
around = u[t, x - 1, y] + u[t, x + 1, y] + u[t, x, y - 1] + u[t, x, y + 1]
# With two buffers, the next field overwrites the one before this.
update = Eq(u.forward, (2 - 4 * SQUARED) * u - u.forward + SQUARED * around)


def start():
    """The field once the pulse has been put in, which DESK does not time either."""
    u.data[:] = 0
    now, before = np.zeros((2, 129, 129))
    for step in range(32):
        laplacian = sum(np.roll(now, by, axis) for by in (-1, 1) for axis in (0, 1)) - 4 * now
        now, before = 2 * now - before + SQUARED * laplacian, now
        phase = (np.pi * (FREQUENCY * step * SUBSTEP - 1.5)) ** 2
        now[64, 64] += SQUARED * (1 - 2 * phase) * np.exp(-phase)
    middle = slice(side // 2 - 64, side // 2 + 65)
    u.data[0, middle, middle], u.data[1, middle, middle] = now, before


def prepared(operator, **blocks):
    arguments = operator.arguments(time_m=0, time_M=steps - 1, **blocks)
    values = [arguments[parameter.name] for parameter in operator.parameters]
    return lambda: [operator.cfunction(*values) for _ in range(calls)]


def cost(turn):
    began = time.perf_counter()
    turn()
    return time.perf_counter() - began


blocked = Operator(update, opt=("advanced", {"blockinner": True, "blockrelax": True}))
names = [parameter.name for parameter in blocked.parameters if "blk" in parameter.name]
turns = [prepared(Operator(update))]
if names:
    shapes = [(rows, columns) for rows in (8, 64, side // 2) for columns in (512, side)]
    turns += [prepared(blocked, **dict(zip(names, shape))) for shape in shapes]
turn = min(turns, key=lambda turn: min(cost(turn) for _ in range(3)))

for line in sys.stdin:
    if line == "prepare\n":
        start()
    elif line == "turn\n":
        turn()
    print(np.square(u.data[0], dtype=np.float64).sum() if line == "work\n" else 0, flush=True)
