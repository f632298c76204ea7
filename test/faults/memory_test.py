"""Allocations that fail, and memory that must stay flat."""

import os

from subject import SubjectTest, main

MIB = 1 << 20


class Allocations(SubjectTest):
    def test_each_fails_in_turn(self):
        for device in ("cpu", "cpu*2", "reference"):
            with self.subTest(device):
                outcome = self.subject("allocations", SKEL_DEVICE=device)
                self.assertGreater(min(outcome.numbers("arrays")), 0)
                self.assertGreater(sum(outcome.numbers("objects")), 0)
                print(device, "survived", sum(outcome.numbers("arrays") + outcome.numbers("objects")), "failures")

    def test_each_fails_as_a_plan_comes_from_disk(self):
        counts = self.subject("new-plans").numbers("objects")
        self.assertGreater(min(counts), 10)
        print("survived", sum(counts), "failures")


class Soak(SubjectTest):
    def soak(self, evaluations, expressions, *plan_limit, settled, slack):
        """From tenth number `settled` on, no measure may grow by more than its slack."""
        outcome = self.finish(self.start("soak", evaluations, expressions, *plan_limit, SKEL_CACHE_SIZE=0), 1500)
        self.assertGreaterEqual(outcome.compiles, expressions * 0.9)
        for measure in ("resident", "pooled", "heap", "code"):
            print(measure, "KiB:", *(size >> 10 for size in outcome.numbers(measure)))
        for measure, most in slack.items():
            sizes = outcome.numbers(measure)[settled:]
            self.assertLessEqual(max(sizes) - sizes[0], most, measure)
        if os.environ["SKEL_DEVICE"] == "cpu":
            self.assertGreater(min(outcome.numbers("code")), 0)


class ShortSoak(Soak):
    def test_with_room_for_few_plans(self):
        self.soak(20_000, 400, 32, settled=2, slack={"heap": MIB // 4, "code": MIB // 8})


class LongSoak(Soak):
    def test_a_million_evaluations(self):
        self.soak(1_000_000, 12_000, settled=5, slack={"resident": 8 * MIB, "heap": 4 * MIB, "code": MIB})


if __name__ == "__main__":
    main()
