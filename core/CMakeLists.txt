add_library(lowdim_core)
lowdim_sources(lowdim_core FOLDERS .)
lowdim_join_folders(features features io)
lowdim_join_folders(methods methods reducers)
lowdim_join_folders(pictures methods/tsne methods/umap)
lowdim_join_folders(sheets methods/diffusion methods/isomap methods/laplacian methods/lpp methods/mvu)
lowdim_join_folders(autoencoder methods/autoencoder)

target_include_directories(lowdim_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(lowdim_core
  PUBLIC lowdim_schema absl::statusor fmt::fmt Threads::Threads
  PRIVATE lowdim::algebra $<BUILD_INTERFACE:hnswlib::headers> hwy::hwy METIS::METIS
    PkgConfig::xxhash absl::strings absl::flat_hash_map absl::time ICU::uc stemmer::stemmer
    PNG::PNG JPEG::JPEG PkgConfig::exif PkgConfig::webp tiff::static $<BUILD_INTERFACE:stb::headers>)

# Highway includes each file of kernels once for each instruction set, and hnswlib and stb define
# global names. GCC takes the beam search's local types for a header's, and warns of them.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *kernels.cc)
set_property(SOURCE ${kernels} neighbors/hnsw_seed.cc neighbors/beam_search.cc
  features/image/bmp.cc  PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

# Highway leaves this target out unless asked. It counts bits in one instruction.
set_property(SOURCE base/kernels.cc base/simd.cc neighbors/codes/code_kernels.cc
  PROPERTY COMPILE_DEFINITIONS HWY_WANT_AVX3_DL)

# Fused multiply-adds appear only where the kernels ask for them, so that a distance has the same
# bits whichever kernel computes it.
set_source_files_properties(base/kernels.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

# The plain loops of these files are left to the compiler, which may reorder their sums.
set_source_files_properties(neighbors/codes/code_kernels.cc base/row_kernels.cc PROPERTIES
  COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math")

# hnswlib copies its labels through pointers that are not aligned.
if(LOWDIM_SANITIZE MATCHES undefined)
  set_property(SOURCE neighbors/hnsw_seed.cc PROPERTY COMPILE_OPTIONS -fno-sanitize=alignment)
endif()
