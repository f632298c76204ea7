# CPack's .deb and .tar.gz. Each holds a whole installation, stripped.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VENDOR skel)
set(CPACK_PACKAGE_CONTACT "skel maintainers")
set(CPACK_PACKAGE_FILE_NAME skel-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "Expressions and skeletons become kernels for the CPU, CUDA or OpenCL, at run time or, with
skelc, ahead of time. The package has the libraries, their headers, and SkelCL's interface.")
set(CPACK_STRIP_FILES ON)
set(CPACK_THREADS 0)
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# skelc runs ld, and reads the standard library's headers.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "binutils, g++ | libstdc++-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdlpack-dev, libopenblas0")
# What only some programs include, or make skel load.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libeigen3-dev, ocl-icd-libopencl1, openmpi-bin")

include(CPack)
