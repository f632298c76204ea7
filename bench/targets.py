"""What each workload should reach: its time, its first call and its memory."""

from dataclasses import dataclass

MIB = 1 << 20
# The most that an extent one smaller or one larger may cost, a byte.
ODD_SIZE_COST = 1.15
AS_GOOD_AS = 1.02


@dataclass
class Target:
    h100_ms: float
    # The bytes that must move at the H100's copy rate, or the instructions at its peak.
    h100_floor_ms: float | None
    # On the CPU: the speed-up over the hand-written loop, or else a time.
    cpu_speed_up: float | None = None
    cpu_ms: float | None = None
    cpu_first_call_ms: float = 100
    h100_first_call_ms: float = 50
    opencl_over_cuda: float = 1.25
    math: str = "precise"
    # Beyond the inputs and outputs: how many more arrays of the inputs' size it may hold.
    spare_arrays: int = 0
    # Whether the output may take as much memory as the input.
    output_may_be_oversized: bool = False

    def time_bound(self, backend, peer_ms, cuda_ms):
        """In milliseconds at full size, or None if the times that it follows from are missing."""
        if backend == "cuda":
            best = min(peer_ms.values(), default=float("inf"))
            at_floor = self.h100_floor_ms and best <= AS_GOOD_AS * self.h100_floor_ms
            return max(self.h100_ms, AS_GOOD_AS * best) if at_floor else self.h100_ms
        if backend == "opencl" and cuda_ms is not None:
            return self.opencl_over_cuda * cuda_ms
        if backend == "cpu":
            speed_ups = {"hand": self.cpu_speed_up, "halide": 1}
            return min((peer_ms[peer] / speed_up for peer, speed_up in speed_ups.items() if speed_up and peer in peer_ms),
                       default=self.cpu_ms)
        return None

    def memory_bound(self, input_bytes, output_bytes):
        needed = (1 + self.spare_arrays) * input_bytes + (input_bytes if self.output_may_be_oversized else output_bytes)
        return needed + max(0.02 * needed, MIB)


TARGETS = {
    "triad": Target(1.08, 1.07, cpu_speed_up=1.1, cpu_first_call_ms=15),
    "black-scholes": Target(0.46, 0.45, cpu_speed_up=1.3, cpu_first_call_ms=15, math="fast"),
    "distance": Target(0.71, 0.70, cpu_speed_up=1.0),
    "column-sum": Target(0.36, 0.35, cpu_speed_up=1.0),
    "transpose-add": Target(1.10, 1.07, cpu_speed_up=1.1),
    "scan": Target(1.18, 1.07, cpu_speed_up=1.5, opencl_over_cuda=2),
    "softmax": Target(0.73, 0.71, cpu_speed_up=1.8),
    "jacobi": Target(0.75, 0.71, cpu_speed_up=1.0),
    "heat": Target(1.8, 0.71, cpu_speed_up=3, h100_first_call_ms=250, spare_arrays=1),
    "edges": Target(1.1, 0.71, cpu_speed_up=1.2, h100_first_call_ms=250),
    "nbody": Target(2.2, 1.7, cpu_speed_up=1.0, math="fast"),
    "nearest": Target(0.8, 0.51, cpu_speed_up=1.0, h100_first_call_ms=250, math="fast"),
    "small": Target(0.006, 0.0036, cpu_ms=0.001, cpu_first_call_ms=15),
    "filter": Target(0.75, 0.54, opencl_over_cuda=2, output_may_be_oversized=True),
    "histogram": Target(0.40, 0.35),
    "sort": Target(7, None, opencl_over_cuda=2, spare_arrays=2),
}
