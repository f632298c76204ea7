skel_add_stage(schedule schedule.cpp
  # What schedules are made of.
  bundle.cpp cpu_stores.cpp emitter.cpp interior.cpp loops.cpp monoid.cpp phases.cpp point.cpp splitting.cpp
  scratch.cpp sweep.cpp team.cpp binned.cpp mailboxes.cpp crossing.cpp
  cpu_access.cpp cpu_staging.cpp cpu_tiles.cpp running.cpp
  # The schedules.
  cpu_map.cpp gpu_map.cpp gpu_packed_map.cpp gpu_tiled_map.cpp
  cpu_chain.cpp gpu_chain.cpp series.cpp stages.cpp
  cpu_reduce.cpp gpu_reduce.cpp
  cpu_rows.cpp cpu_own_rows.cpp gpu_rows.cpp shared_rows.cpp
  scan/cpu_across.cpp scan/cpu_along.cpp scan/gpu_group.cpp scan/gpu_scan.cpp scan/gpu_tile.cpp scan/gpu_vector_tile.cpp
  scan/gpu_counting_tile.cpp scan/scanner.cpp
  cpu_scatter.cpp gpu_scatter.cpp gpu_shared_reads.cpp scatters.cpp
  pairs.cpp cpu_pairs.cpp gpu_pairs.cpp
  sort/sort.cpp sort/sorting.cpp sort/radix_pass.cpp
  sort/cpu_network.cpp sort/cpu_radix.cpp sort/gpu_merge.cpp sort/gpu_radix.cpp
)
