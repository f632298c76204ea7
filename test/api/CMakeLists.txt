target_sources(skel_tests PRIVATE
  arrays_test.cpp
  devices_test.cpp
  elementwise_test.cpp
  errors_test.cpp
  fusion_test.cpp
  limits_test.cpp
  npy_test.cpp
  pairs_test.cpp
  reductions_test.cpp
  rows_test.cpp
  scan_shapes_test.cpp
  skeletons_test.cpp
  sort_test.cpp spellings_test.cpp
  spellings_test.cpp
  stencil_chains_test.cpp
  views_test.cpp
)
