# CTest reads this, and all tests inherit its environment.
set(ENV{SKEL_CACHE_SIZE} 0)
