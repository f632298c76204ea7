skel_add_stage(split
  box.cpp demand.cpp fetch.cpp fingerprint.cpp host.cpp lower.cpp members.cpp nodes.cpp partition.cpp phases.cpp phasing.cpp
  pipeline.cpp placement.cpp reads.cpp regions.cpp residence.cpp sample_sort.cpp steps.cpp streaming.cpp survey.cpp)
