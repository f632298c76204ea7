"""Times whole programs in torch.compile and JAX. Use: program_peers.py cuda|cpu

Reads lines that begin "PROGRAM SIZE", and prints lines of "PROGRAM SIZE PEER MILLISECONDS ANSWER". Each program is written as
its library's users would: PyTorch compiles a step, and JAX keeps the loop between two reads on the device.
"""
import math
import multiprocessing
import os
import sys
import time

DEVICE = sys.argv[1]
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["JAX_PLATFORMS"] = DEVICE
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
SPOT, STRIKE, RATE, VOLATILITY, DAYS = 100, 105, 0.03, 0.2, 252
DRIFT, SPREAD = (RATE - VOLATILITY ** 2 / 2) / DAYS, VOLATILITY / math.sqrt(DAYS)
CLUSTERS = 64


def values(m, shape, **where):
    """As Input::make in bench/input.hpp, before it is rounded to float."""
    bits = m.arange(math.prod(shape), **where).reshape(shape) * 2654435761 & 0xffffffff
    bits = (bits ^ bits >> 15) * 2246822519 & 0xffffffff
    return 0.5 + ((bits ^ bits >> 13) >> 9) / 2 ** 23


def neighbours(p):
    return p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]


def gradient_step(pad, x, residual, direction, error):
    product = 4 * direction - neighbours(pad(direction))
    length = error / (direction * product).sum()
    residual = residual - length * product
    next_error = (residual * residual).sum()
    return x + length * direction, residual, residual + next_error / error * direction, next_error


def nearest(points, centres):
    labels = ((points[:, None] - centres) ** 2).sum(2).argmin(1)
    return labels, points - centres[labels]


def price(m, normals):
    payoff = math.exp(-RATE) * (SPOT * m.exp((DRIFT + SPREAD * normals).sum(1)) - STRIKE).clip(0)
    return m.stack([payoff.mean(), (payoff * payoff).mean()])


class Torch:
    name = "torch.compile"

    def __init__(self):
        import torch
        self.m = torch

    def input(self, shape, dtype):
        return values(self.m, shape, device=DEVICE).to(getattr(self.m, dtype))

    def compile(self, function):
        return self.m.compile(function, dynamic=False)

    def repeat(self, step, count):
        step = self.compile(step)

        def run(*state):
            for _ in range(count):
                state = step(*state)
            return state
        return run

    def pad(self, u, mode):
        return self.m.nn.functional.pad(u[None], (1, 1, 1, 1), {"edge": "replicate"}.get(mode, mode))[0]

    def add_at(self, base, indices, addends):
        return base.index_add(0, indices, addends)

    def normals(self, seed, shape):
        return self.m.randn(shape, device=DEVICE)


class Jax:
    name = "jax"

    def __init__(self):
        import jax
        jax.config.update("jax_enable_x64", True)
        self.jax, self.m, self.compile = jax, jax.numpy, jax.jit

    def input(self, shape, dtype):
        return self.compile(lambda: values(self.m, shape).astype(dtype))()

    def repeat(self, step, count):
        return self.compile(lambda *state: self.jax.lax.fori_loop(0, count, lambda _, now: step(*now), state))

    def pad(self, u, mode):
        return self.m.pad(u, 1, mode)

    def add_at(self, base, indices, addends):
        return base.at[indices].add(addends)

    def normals(self, seed, shape):
        return self.jax.random.normal(self.jax.random.key(seed), shape, "float32")


def conjugate_gradient(peer, side):
    b = peer.input((side, side), "float64")
    steps = peer.repeat(lambda *state: gradient_step(lambda u: peer.pad(u, "constant"), *state), 25)

    def run():
        state = peer.m.zeros_like(b), b, b + 0, (b * b).sum()
        for _ in range(4):
            state = steps(*state)
            float(state[3])
        return float(state[0].mean())
    return run


def kmeans(peer, count):
    @peer.compile
    def step(points, centres):
        labels, offsets = nearest(points, centres)
        members = peer.add_at(peer.m.zeros_like(centres[:, 0]), labels, peer.m.ones_like(points[:, 0])).clip(1)
        return centres + peer.add_at(peer.m.zeros_like(centres), labels, offsets) / members[:, None], (offsets * offsets).sum()

    points = peer.input((count, 16), "float32")
    first = points[:CLUSTERS] + 0

    def run():
        centres = first
        for _ in range(10):
            centres, inertia = step(points, centres)
            inertia = float(inertia)
        return inertia
    return run


def monte_carlo(peer, paths):
    moments = peer.compile(lambda seed: price(peer.m, peer.normals(seed, (paths, DAYS))))
    return lambda: moments(42).tolist()[0]


def heat(peer, side):
    def diffuse(plate):
        return (0.2 * (plate + neighbours(peer.pad(plate, "edge"))),)

    @peer.compile
    def last_step(plate):
        after, = diffuse(plate)
        return after, abs(after - plate).max()

    start, steps = peer.input((side, side), "float32"), peer.repeat(diffuse, 99)

    def run():
        plate = start
        for _ in range(2):
            plate, residual = last_step(*steps(plate))
            residual = float(residual)
        return residual
    return run


def measure(library, name, size, all_compiled, turn):
    """Compiling takes far longer than running, so all compile side by side, and then take turns."""
    try:
        peer = library()
        run = globals()[name.replace("-", "_")](peer, int(size))
        answer = run()
    finally:
        all_compiled.wait()
    with turn:
        times = []
        for _ in range(6):
            start = time.perf_counter()
            run()
            times.append((time.perf_counter() - start) * 1e3)
        print(name, size, peer.name, f"{sorted(times[1:])[2]:.6g} {answer:.7g}", flush=True)


if __name__ == "__main__":
    wanted = [line.split()[:2] for line in sys.stdin]
    barrier, lock = multiprocessing.Barrier(2 * len(wanted)), multiprocessing.Lock()
    workers = [multiprocessing.Process(target=measure, args=(library, *program, barrier, lock))
               for program in wanted for library in (Torch, Jax)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    sys.exit(any(worker.exitcode for worker in workers))
