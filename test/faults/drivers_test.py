"""Drivers that are absent or fail, and kernels that fail. The subject checks that arrays keep their values."""

import itertools
import os

from subject import SubjectTest, absence_of, main

OUT_OF_MEMORY = 2
ILLEGAL_ADDRESS = 700


class Absent(SubjectTest):
    def test_no_cuda_device(self):
        hidden = {"CUDA_VISIBLE_DEVICES": "", "SKEL_DEVICE": None}
        self.assertEqual(self.subject("device", **hidden)["device"], "cpu")
        outcome = self.subject("survive", "cuda", **hidden)
        self.assertEqual(outcome["copy"], "DeviceError")
        self.assertIn("driver", outcome.errors)

    def test_libraries_that_cannot_be_loaded(self):
        for device, library in (("cuda", "libcuda.so.1"), ("opencl", "libOpenCL.so.1")):
            (self.scratch / library).write_text("not a library")
            outcome = self.subject("survive", device, LD_LIBRARY_PATH=self.scratch)
            self.assertEqual(outcome["copy"], "DeviceError")
            self.assertRegex(outcome.errors, f"{library}.*install")

    def test_no_opencl_platform(self):
        outcome = self.subject("survive", "opencl", OCL_ICD_VENDORS=self.scratch, OCL_ICD_FILENAMES=None)
        self.assertEqual(outcome["copy"], "DeviceError")
        self.assertRegex(outcome.errors, "no OpenCL platform|install an OpenCL loader")


class FailingKernels(SubjectTest):
    def test_one_that_does_not_build(self):
        for device in ("cpu", "opencl", "cuda"):
            with self.subTest(device):
                if absence := absence_of(device):
                    self.skipTest(absence)
                outcome = self.subject("survive-kernel", device, "opencl", "kernel void store(global int* out) { no }")
                self.assertEqual([outcome[step] for step in ("work", "again", "read")], ["CompileError"] * 2 + ["done"])

    def test_one_that_traps_on_cuda(self):
        if absence := absence_of("cuda"):
            self.skipTest(absence)
        outcome = self.subject("survive-kernel", "cuda", "cuda", "__global__ void store(int* out) { __trap(); }")
        self.assertEqual([outcome[step] for step in ("work", "again", "read")], ["DeviceError"] * 3)


class MockCuda(SubjectTest):
    def survive(self, **variables):
        # The mock's memory is reached only through its handles, which a leak checker cannot follow.
        return self.subject("survive", "cuda", LD_LIBRARY_PATH=os.environ["SKEL_TEST_MOCK_CUDA"],
                            LSAN_OPTIONS="detect_leaks=0", **variables)

    def outcomes_of_each_failure(self, code):
        for number in itertools.count():
            outcome = self.survive(MOCK_CUDA_FAILURE=f"{number} {code}", SKEL_THREADS=1)
            if not outcome.lines["mock"]:
                self.assertGreater(number, 30)
                return
            yield [state for step in ("copy", "work", "again", "read") for state in outcome.lines[step]]

    def test_each_call_runs_out_of_memory_once(self):
        for states in self.outcomes_of_each_failure(OUT_OF_MEMORY):
            self.assertLessEqual(set(states), {"done", "MemoryError", "DeviceError"})
            self.assertGreaterEqual(states.count("done"), len(states) - 1, states)

    def test_a_kernel_fails_before_each_call(self):
        for states in self.outcomes_of_each_failure(ILLEGAL_ADDRESS):
            self.assertLessEqual(set(states), {"done", "DeviceError"})

    def test_cubins_are_compiled_side_by_side_and_once(self):
        cold = self.survive(MOCK_CUDA_WAITS_FOR_COMPANY=1, SKEL_THREADS=2)
        self.assertEqual(cold["mock"], "met")
        self.assertEqual(set(cold.lines["compiled"]), {"--gpu-name=sm_90"})
        warm = self.survive()
        self.assertEqual((warm.compiles, warm.lines["compiled"], set(warm.lines["loaded"])), (0, [], {"cubin"}))

    def test_a_refused_cubin_gives_way_to_ptx(self):
        outcome = self.survive(MOCK_CUDA_REFUSES_CUBINS=1)
        self.assertEqual((outcome["work"], set(outcome.lines["loaded"])), ("done", {"ptx"}))


if __name__ == "__main__":
    main()
