"""Times PyTorch and JAX. Use: python_peers.py cuda|cpu [row...]

Prints lines of "ROW PEER MILLISECONDS FIRST_CALL_MILLISECONDS".
"""
import math, os, sys, time
DEVICE, ONLY = sys.argv[1], sys.argv[2:]
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["JAX_PLATFORMS"] = DEVICE
import jax, jax.numpy as jnp, jax.scipy.special as jsp, torch

SHRINK = 1 if DEVICE == "cuda" else 4
N, SIDE = (1 << 28) // SHRINK, math.isqrt((1 << 28) // SHRINK)


def timed(call, sync, reps=20):
    """Returns (first call in ms, median steady call in ms); calls are queued in batches."""
    t = time.perf_counter(); sync(call()); first = (time.perf_counter() - t) * 1e3
    samples = []
    for _ in range(5):
        t = time.perf_counter()
        for _ in range(reps):
            out = call()
        sync(out); samples.append((time.perf_counter() - t) * 1e3 / reps)
    return first, sorted(samples)[2]


def black_scholes(m, erf):
    def f(s, k, t):
        vt = 0.3 * m.sqrt(t); d1 = (m.log(s / k) + 0.065 * t) / vt; d2 = d1 - vt
        cdf = lambda d: 0.5 + 0.5 * erf(d * math.sqrt(0.5))
        disc = k * m.exp(-0.02 * t); call = s * cdf(d1) - disc * cdf(d2)
        return call, call - s + disc
    return f


def jacobi(u): return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def heat(u):
    for _ in range(16):
        u = jacobi(u)
    return u


def edges(m):
    def f(u):
        w = [1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16]; h, c = u.shape
        u = sum(w[i] * u[:, i:c - 4 + i] for i in range(5)); u = sum(w[i] * u[i:h - 4 + i] for i in range(5))
        gx = u[:-2, 2:] + 2 * u[1:-1, 2:] + u[2:, 2:] - u[:-2, :-2] - 2 * u[1:-1, :-2] - u[2:, :-2]
        gy = u[2:, :-2] + 2 * u[2:, 1:-1] + u[2:, 2:] - u[:-2, :-2] - 2 * u[:-2, 1:-1] - u[:-2, 2:]
        return m.sqrt(gx * gx + gy * gy)
    return f


def nbody(rsqrt):
    def f(x, y, z, w):
        dx, dy, dz = (v[None, :] - v[:, None] for v in (x, y, z))
        r = rsqrt(dx * dx + dy * dy + dz * dz + 1e-4); s = w[None, :] * r * r * r
        return (dx * s).sum(1), (dy * s).sum(1), (dz * s).sum(1)
    return f


def softmax(m, top):
    def f(x):
        e = m.exp(x - top(x)); return e / e.sum(1)[:, None]
    return f


def small(a, b):
    for _ in range(5):
        a = a * b + 1.0
    return a


both = lambda f: (f, f)
WORK = {  # name: (input shapes, (torch function, jax function), time torch eager too)
    "copy": ([(N,)], (lambda a: a.clone(), lambda a: a + 0.5), True),
    "triad": ([(N,)] * 2, both(lambda a, b: a + 3.0 * b), True),
    "black-scholes": ([(N // 4,)] * 3, (black_scholes(torch, torch.erf), black_scholes(jnp, jsp.erf)), True),
    "distance": ([(N,)] * 2, both(lambda a, b: ((a - b) * (a - b)).sum()), True),
    "column-sum": ([(SIDE, SIDE)], both(lambda a: a.sum(0)), True),
    "transpose-add": ([(SIDE, SIDE)] * 2, both(lambda a, b: a + b.T), True),
    "scan": ([(N,)] * 2, both(lambda a, b: (a * b).cumsum(0)), True),
    "softmax": ([(65536 // SHRINK, 4096)], (softmax(torch, lambda x: x.amax(1, True)), softmax(jnp, lambda x: x.max(1, keepdims=True))), True),
    "jacobi": ([(SIDE, SIDE)], both(jacobi), True),
    "heat": ([(SIDE, SIDE)], both(heat), True),
    "edges": ([(SIDE, SIDE)], (edges(torch), edges(jnp)), True),
    "nbody": ([(65536 // SHRINK,)] * 4, (nbody(torch.rsqrt), nbody(jax.lax.rsqrt)), False),
    "nearest": ([((1 << 20) // SHRINK, 32), (256, 32)], both(lambda p, c: ((p[:, None] - c[None]) ** 2).sum(2).argmin(1)), False),
    "small": ([(1024,)] * 2, both(small), True),
}
print(torch.cuda.get_device_name() if DEVICE == "cuda" else f"cpu x{torch.get_num_threads()}", file=sys.stderr)
for name, (shapes, (tf, jf), eager) in WORK.items():
    if ONLY and name not in ONLY:
        continue
    xs = [torch.rand(s, device=DEVICE) + 0.5 for s in shapes]; js = [jax.dlpack.from_dlpack(x) for x in xs]
    reps = 2000 if name == "small" else 10 if DEVICE == "cuda" else 2
    tc, jc, tsync = torch.compile(tf), jax.jit(jf), lambda _: DEVICE == "cuda" and torch.cuda.synchronize()
    runs = [("eager", lambda: tf(*xs), tsync)] * eager + [("torch.compile", lambda: tc(*xs), tsync), ("jax", lambda: jc(*js), jax.block_until_ready)]
    for peer, call, sync in runs:
        try:
            first, steady = timed(call, sync, reps); print(name, peer, f"{steady:.6g} {first:.0f}", flush=True)
        except Exception as e:
            print(f"python_peers: {name} failed in {peer}: {type(e).__name__}", file=sys.stderr)
    del xs, js; torch.cuda.empty_cache()
