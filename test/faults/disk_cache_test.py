"""The disk cache, from one process to the next. The subject checks its own values."""

import ctypes
import os
import resource
import shutil
import signal
import stat

from subject import Outcome, SubjectTest, main

ARRAYS = ("arrays", 20000, 3)
ADD = ("alike", "add")
BLOCK = 4096


def obey_permissions():
    """Root does not, until it gives up CAP_DAC_OVERRIDE."""
    drop_capability, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)


class Reuse(SubjectTest):
    def stamps(self):
        """An entry that is written again is another file."""
        return {path: path.stat().st_ino for path in self.entries()}

    def test_a_second_process_compiles_nothing(self):
        self.assertEqual(self.subject(*ADD).compiles, 1)
        written = self.stamps()
        warm = self.subject(*ADD)
        self.assertEqual((warm["result"], warm.compiles), ("10", 0))
        self.assertEqual(self.stamps(), written)

    def test_other_sizes_and_scalars_find_their_kernels(self):
        self.assertGreater(self.subject(*ARRAYS).compiles, 2)
        self.assertEqual(self.subject(*ARRAYS).compiles, 0)
        self.assertEqual(self.subject("arrays", 20000 + 256, 5).compiles, 0)

    def test_graphs_that_differ_in_one_thing_are_kept_apart(self):
        cases = {"add": "10", "subtract": "2", "float func(float a, float b) { return a * b; }": "24",
                 "float func(float a, float b) { return a / b; }": "1.5"}
        for compiles in (1, 0):
            for which, result in cases.items():
                outcome = self.subject("alike", which)
                self.assertEqual((outcome["result"], outcome.compiles), (result, compiles))
        self.assertEqual(self.subject(*ADD, SKEL_MATH="fast").compiles, 1)

    def test_damaged_entries_are_rebuilt(self):
        self.subject(*ADD)
        first, second = (path.read_bytes() for path in self.entries()[:2])
        for damage in (lambda data: b"", lambda data: data[:-1], lambda data: data + b"\0",
                       lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
                       lambda data: second if data == first else first):
            for path in self.entries():
                path.write_bytes(damage(path.read_bytes()))
            self.assertEqual(self.subject(*ADD)["result"], "10")
            self.assertEqual(self.subject(*ADD).compiles, 0)

    def check_program(self, name, text):
        source = self.scratch / name
        source.write_text(text)
        self.assertEqual(self.subject("kernel", source, "-DN=6")["result"], "42")
        written = self.stamps()
        self.assertTrue(written)
        self.assertEqual(self.subject("kernel", source, "-DN=6")["result"], "42")
        self.assertEqual(self.stamps(), written)
        self.assertEqual(self.subject("kernel", source, "-DN=2")["result"], "14")

    def test_users_programs(self):
        self.check_program("store.cl", "kernel void store(global int* out) { *out = N * 7; }")

    def test_cuda_cpp(self):
        if not os.environ["SKEL_DEVICE"].startswith("cuda"):
            self.skipTest("only CUDA devices take CUDA C++")
        self.check_program("store.cu", "__global__ void store(int* out) { *out = N * 7; }")

    def test_a_header_that_a_macro_names_may_change(self):
        source = self.scratch / "store.cl"
        source.write_text('#define NAME "n.h"\n#include NAME\nkernel void store(global int* out) { *out = N; }')
        for number in ("1", "2"):
            (self.scratch / "n.h").write_text(f"#define N {number}\n")
            outcome = self.subject("kernel", source, "", POCL_KERNEL_CACHE=0, CUDA_CACHE_DISABLE=1)
            self.assertEqual(outcome["result"], number)


class Settings(SubjectTest):
    def test_a_size_of_zero_turns_it_off(self):
        self.subject(*ADD, SKEL_CACHE_SIZE=0)
        self.assertFalse(self.cache.exists())
        self.subject(*ADD)
        self.assertEqual(self.subject(*ADD, SKEL_CACHE_SIZE=0).compiles, 1)

    def test_a_bad_size_is_named(self):
        for size in ("-1", "big", "1e3", "2 floppies"):
            self.assertIn(f'SKEL_CACHE_SIZE is "{size}"', Outcome(self.start(*ADD, SKEL_CACHE_SIZE=size)).errors)

    def test_the_usual_folders(self):
        self.subject(*ADD, SKEL_CACHE_DIR=None, XDG_CACHE_HOME=None, HOME=self.scratch)
        self.assertTrue(any(self.scratch.glob(".cache/skel/*/*")))
        self.subject(*ADD, SKEL_CACHE_DIR=None, XDG_CACHE_HOME=self.scratch / "xdg", HOME=self.scratch)
        self.assertTrue(any(self.scratch.glob("xdg/skel/*/*")))
        self.subject(*ADD, SKEL_CACHE_DIR=None, XDG_CACHE_HOME=None, HOME=None)

    def test_it_is_private(self):
        self.subject(*ADD, before=lambda: os.umask(0))
        [folder] = self.cache.iterdir()
        for path in (folder, *folder.iterdir()):
            self.assertEqual(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), 0, path)
        folder.chmod(0o777)
        self.assertEqual(self.subject(*ADD).compiles, 1)

    def test_it_is_bounded_and_spares_other_files(self):
        self.cache.mkdir()
        (self.cache / "notes").write_text("mine")
        self.subject("soak", 40, 40, SKEL_CACHE_SIZE="64KiB")
        self.assertIn(sum(-(-path.stat().st_size // BLOCK) for path in self.entries()), range(8, 17))
        self.assertEqual((self.cache / "notes").read_text(), "mine")

    def test_dumps_show_cached_plans_too(self):
        self.subject(*ADD)
        self.assertIn("schedule:", self.subject(*ADD, SKEL_DUMP="kernel").errors)

    def test_another_build_shares_nothing(self):
        self.subject(*ADD)
        libraries = self.scratch / "lib"
        libraries.mkdir()
        built = os.path.join(os.path.dirname(os.environ["SKEL_TEST_SUBJECT"]), "../lib")
        # The note has a 4-byte name, a 20-byte id and type 3.
        note = b"\4\0\0\0\x14\0\0\0\3\0\0\0GNU\0"
        for library in ("libskel.so", "libskel_runtime.so"):
            name = os.readlink(os.path.join(built, library))
            copy = shutil.copy(os.path.join(built, name), libraries)
            self.assertEqual(self.subject(*ADD, LD_LIBRARY_PATH=libraries).compiles, 0)
            with open(copy, "r+b") as file:
                file.seek(file.read(BLOCK).index(note) + len(note))
                file.write(b"another build")
            self.assertEqual(self.subject(*ADD, LD_LIBRARY_PATH=libraries).compiles, 1)
            os.remove(copy)


class Faults(SubjectTest):
    def test_sixteen_processes_on_a_cold_cache(self):
        for size in (None, "16KiB"):
            shutil.rmtree(self.cache, ignore_errors=True)
            for process in [self.start(*ARRAYS, SKEL_CACHE_SIZE=size) for _ in range(16)]:
                self.finish(process)
            self.assertFalse([path for path in self.entries() if "." in path.name])
            if size is None:
                self.assertEqual(self.subject(*ARRAYS).compiles, 0)

    def test_a_process_is_killed_in_each_write(self):
        for number in range(100):
            shutil.rmtree(self.cache, ignore_errors=True)
            status = Outcome(self.start(*ADD, SKEL_TEST_FAILING_WRITE=number, SKEL_TEST_KILL=1)).status
            if status == 0:
                break
            self.assertEqual(status, -signal.SIGKILL)
            self.assertEqual(self.subject(*ADD)["result"], "10")
            self.assertEqual(self.subject(*ADD).compiles, 0)
        self.assertIn(number, range(2, 99))

    def test_a_disk_fills_at_each_write(self):
        for number in range(4):
            shutil.rmtree(self.cache, ignore_errors=True)
            outcome = self.subject(*ADD, SKEL_TEST_FAILING_WRITE=number)
            self.assertEqual((outcome["result"], outcome.errors), ("10", ""))
            self.assertLess(len(self.entries()), 2)
            self.assertEqual(self.subject(*ADD)["result"], "10")

    def test_a_limit_on_file_sizes(self):
        self.subject(*ADD, before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))

    def test_a_read_only_folder_still_serves(self):
        self.subject(*ADD)
        written = self.entries()
        for path in self.cache.rglob("*"):
            path.chmod(0o500)
        self.assertEqual(self.subject(*ADD, before=obey_permissions).compiles, 0)
        self.assertEqual(self.subject("alike", "subtract", before=obey_permissions)["result"], "2")
        if self.entries() != written and os.geteuid() == 0:
            self.skipTest("root may not give up its power over permissions here")
        self.assertEqual(self.entries(), written)

    def test_a_folder_that_cannot_be_made(self):
        self.cache.write_text("a file")
        self.assertEqual(self.subject(*ADD).errors, "")

    def test_pipes_in_place_of_files(self):
        self.subject(*ADD)
        for path in list(self.cache.glob("*/*")):
            path.unlink()
            os.mkfifo(path)
        self.assertEqual(self.subject(*ADD)["result"], "10")


if __name__ == "__main__":
    main()
